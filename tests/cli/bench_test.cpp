// gprelm bench, at sizes where its times mean nothing.
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using nlohmann::json;

const std::string small_bench = "gprelm bench --layer random --hidden 12 --sigma 0.1 ";

json bench_report(const std::string& options) {
  return json::parse(output_of(small_bench + "--json " + options));
}

using Bench = InFolder;

TEST_F(Bench, TimesEachSizeBesideItsFloorAndDescribesTheMachine) {
  const json report = bench_report("--device cpu --rows 300,2e3 --inputs 3");
  EXPECT_TRUE(contains(output_of("gprelm --version"), report.at("version").get<std::string>()));
  EXPECT_TRUE(contains(report.at("system").get<std::string>(), "Linux"));
  EXPECT_EQ(report.at("devices").at(0).at("name"), "cpu");
  EXPECT_EQ(report.at("inputs"), 3);
  ASSERT_EQ(report.at("results").size(), 2);
  EXPECT_EQ(report.at("results").at(0).at("rows"), 300);
  EXPECT_EQ(report.at("results").at(1).at("rows"), 2000);
  for (const json& result : report.at("results")) {
    EXPECT_EQ(result.at("device"), "cpu");
    EXPECT_EQ(result.at("hidden"), 12);
    EXPECT_EQ(result.at("precision"), "float64");
    EXPECT_EQ(result.at("difference_from_cpu"), 0);
    const double seconds = result.at("seconds");
    const double floor = result.at("floor_seconds");
    EXPECT_GT(seconds, 0);
    EXPECT_GT(floor, 0);
    EXPECT_DOUBLE_EQ(result.at("over_floor").get<double>(), seconds / floor);
  }
  EXPECT_EQ(listing(), "");
}

TEST_F(Bench, PrintsATableForPeople) {
  const std::string text = output_of(small_bench + "--device cpu --rows 300");
  EXPECT_TRUE(contains(text, "hidden  precision  seconds  over_floor  difference_from_cpu\n"));
  EXPECT_TRUE(contains(text, "cpu   300      12    float64"));
}

TEST_F(Bench, RowsAreTheSameWhetherHeldOrDrawnInChunks) {
  const auto error = [](const std::string& options) {
    const json report = bench_report("--device cpu --rows 3000 --inputs 40 " + options);
    return report.at("results").at(0).at("estimated_error").at(0).get<double>();
  };
  // The rows take 984,000 bytes, and get a quarter of the memory.
  const double held = error("--threads 2");
  EXPECT_NEAR(error("--threads 1 --memory 1M"), held, 1e-9);
  EXPECT_GT(std::abs(error("--seed 1") - held), 1e-4);
}

TEST_F(Bench, Classifies) {
  const json report = bench_report("--device cpu --rows 500 --inputs 5 --task classification");
  const double misclassified = report.at("results").at(0).at("estimated_error").at(0);
  EXPECT_GT(misclassified, 0.02);
  EXPECT_LT(misclassified, 0.3);
}

TEST_F(Bench, AFitThatFailsLeavesTheOthers) {
  const std::string line = small_bench + "--device cpu --solver dual --memory 16M --rows 4000,100";
  const Result as_json = shell(line + " --json");
  EXPECT_EQ(as_json.status, 1);
  EXPECT_TRUE(contains(as_json.err, "1 of 2 fits failed"));
  const json results = json::parse(as_json.out).at("results");
  EXPECT_TRUE(results.at(0).at("seconds").is_null());
  EXPECT_TRUE(contains(results.at(0).at("error").get<std::string>(), "bytes"));
  EXPECT_GT(results.at(1).at("seconds"), 0);
  EXPECT_TRUE(contains(shell(line).out, "4000 rows on cpu failed: "));
}

TEST_F(Bench, BadValuesAreRefusedBeforeAnyLongFit) {
  const std::string endless = "gprelm bench --rows 1e12 ";
  expect_refused("gprelm bench --rows 100,0", 2, "--rows \"100,0\": expected a whole number");
  expect_refused("gprelm bench --rows 1e12,1e13", 2, "use 1 to 1e12");
  expect_refused(endless + "--inputs 1e9", 2, "use 1 to 10000");
  expect_refused(endless + "--hidden 10,20", 2, "only cv takes lists");
  expect_refused(endless + "--sigma -1", 2, "sigma is -1");
  expect_refused(endless + "--device tpu", 2, "use auto, cpu, cuda or cuda:N");
  expect_refused(endless + "--device cuda:99", 1, "cannot use the GPU cuda:99");
  expect_refused(endless + "--layer-file none.csv", 1, "none.csv");
}

class BenchWithGpu : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    const json gpu = json::parse(output_of("gprelm devices --json")).at("devices").at(1);
    if (gpu.at("available") == false) GTEST_SKIP() << "no GPU: " << gpu.at("description");
  }
};

TEST_F(BenchWithGpu, EveryDeviceIsTimedAndComparedWithTheCpu) {
  const json results = bench_report("--rows 200").at("results");
  EXPECT_EQ(results.at(0).at("device"), "cpu");
  const json& gpu = results.at(1);
  EXPECT_EQ(gpu.at("device"), "cuda:0");
  EXPECT_GT(gpu.at("over_floor"), 0);
  EXPECT_EQ(gpu.at("compared_rows"), 200);
  // The two round their sums in different orders.
  EXPECT_GT(gpu.at("difference_from_cpu"), 0);
  EXPECT_LT(gpu.at("difference_from_cpu"), 1e-6);
}

TEST_F(BenchWithGpu, AGpuThatIsNamedIsComparedAtTheSizeOfTheFirstSmallFit) {
  const json results = bench_report("--device cuda --solver dual --rows 510").at("results");
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results.at(0).at("device"), "cuda:0");
  EXPECT_EQ(results.at(0).at("compared_rows"), 500);
  EXPECT_LT(results.at(0).at("difference_from_cpu"), 1e-6);
}

}  // namespace
}  // namespace gprelm::cli
