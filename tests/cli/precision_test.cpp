// --precision, through the built program.
#include <nlohmann/json.hpp>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

class PrecisionOption : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    output_of("gprelm generate friedman --rows 600 -o a.csv");
  }

  static nlohmann::json printed(const std::string& line) {
    return nlohmann::json::parse(output_of(line + " --json"));
  }

  static std::string taken(const std::string& line) { return printed(line).at("precision"); }

  const std::string papers = " --layer random --hidden 20 --sigma 0.1";
};

TEST_F(PrecisionOption, AFitReportsWhatItTookAndTheModelRemembers) {
  const nlohmann::json exact = printed("gprelm fit a.csv -o m" + papers);
  EXPECT_EQ(exact.at("precision"), "float64");
  EXPECT_EQ(exact.at("bits"), 0);
  EXPECT_EQ(exact.at("rounding_ridge"), 0);

  const nlohmann::json fast = printed("gprelm fit a.csv -o m --precision fast" + papers);
  EXPECT_EQ(fast.at("precision"), "fast");
  EXPECT_GE(fast.at("bits"), 8);
  EXPECT_LE(fast.at("bits"), 16);
  EXPECT_GT(fast.at("rounding_ridge"), 0);
  EXPECT_EQ(printed("gprelm info m").at("rounding_ridge"), fast.at("rounding_ridge"));
  EXPECT_TRUE(contains(output_of("gprelm info m"), "precision fast (" + fast.at("bits").dump()));

  expect_refused("gprelm fit a.csv -o n --precision float32", 2, "expected auto|float64|fast");
}

TEST_F(PrecisionOption, NewRowsTakeThePrecisionAskedFor) {
  output_of("gprelm fit a.csv -o fast --precision fast" + papers);
  output_of("gprelm generate friedman --rows 3000 -o many.csv");
  EXPECT_EQ(taken("gprelm fit --like fast many.csv -o m"), "fast");
  EXPECT_EQ(taken("gprelm fit --like fast many.csv -o m --precision float64"), "float64");
  EXPECT_EQ(taken("gprelm fit --like fast a.csv -o m"), "float64");  // Too few rows to gain.
  EXPECT_EQ(taken("gprelm update m a.csv -o n"), "float64");
  EXPECT_EQ(taken("gprelm update m a.csv -o n --precision fast"), "fast");
}

TEST_F(PrecisionOption, CrossValidationRoundsOnlyIfAsked) {
  const auto error = [&](const std::string& precision) {
    return json_number("gprelm cv a.csv --folds 2 --json --precision " + precision + papers,
                       "best/test_rmse");
  };
  const double exact = error("float64");
  const double fast = error("fast");
  EXPECT_EQ(error("auto"), exact);
  EXPECT_NE(fast, exact);
  EXPECT_NEAR(fast, exact, 0.02 * exact);
}

TEST_F(PrecisionOption, BenchSaysWhichItTook) {
  const nlohmann::json report =
      printed("gprelm bench --device cpu --rows 600 --precision fast" + papers);
  EXPECT_EQ(report.at("results").at(0).at("precision"), "fast");
  EXPECT_GE(report.at("results").at(0).at("bits"), 8);
}

}  // namespace
}  // namespace gprelm::cli
