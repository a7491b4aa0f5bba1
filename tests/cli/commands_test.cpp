// The built program, doing what it is for.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using Program = InFolder;

/// Writes t.csv, with a = 0, 1, ..., 59, and the rest of each line from `rest(a)`.
void write_table(const std::string& header, const std::function<std::string(int)>& rest) {
  std::string text = header + '\n';
  for (int a = 0; a < 60; ++a) text += fmt::format("{},{}\n", a, rest(a));
  write_file("t.csv", text);
}

TEST_F(Program, GeneratesSincWithUniformNoise) {
  const Csv table(output_of("gprelm generate sinc --rows 2e3 -o -"));
  std::vector<double> clean = table.numbers("x1");
  ASSERT_EQ(clean.size(), 2000);
  EXPECT_NEAR(std::ranges::min(clean), -10, 0.1);
  EXPECT_NEAR(std::ranges::max(clean), 10, 0.1);
  for (double& x : clean) x = std::sin(x) / x;
  EXPECT_NEAR(rms_difference(table.numbers("y"), clean), 0.2 / std::sqrt(3), 0.005);
}

TEST_F(Program, GeneratesFriedmanWithUnitNoise) {
  const std::string text = output_of("gprelm generate friedman --rows 2000 --inputs 7 -o -");
  EXPECT_EQ(first_line(text), "x1,x2,x3,x4,x5,x6,x7,y");
  const Csv table(text);
  std::vector<double> clean(2000);
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const auto x = [&](const char* name) { return std::stod(table.text(name).at(i)); };
    clean[i] = 10 * std::sin(std::numbers::pi * x("x1") * x("x2")) +
               20 * std::pow(x("x3") - 0.5, 2) + 10 * x("x4") + 5 * x("x5");
  }
  EXPECT_NEAR(rms_difference(table.numbers("y"), clean), 1, 0.06);
}

TEST_F(Program, GeneratesTheSameRowsInEveryFormat) {
  const auto generated = [](const std::string& name, int seed) {
    output_of(fmt::format("gprelm generate friedman --rows 3000 --seed {} -o {}", seed, name));
    return rows_of(load_training_data(std::vector{name}, {}, no_notes()).files, 1000);
  };
  const std::string rows = generated("d.csv", 5);
  EXPECT_TRUE(generated("d.csv.gz", 5) == rows);
  EXPECT_TRUE(generated("d.npy", 5) == rows);
  EXPECT_FALSE(generated("e.csv", 6) == rows);
  EXPECT_TRUE(output_of("gzip -dc d.csv.gz") == read_file("d.csv"));
}

TEST_F(Program, DefaultsComeCloseToTheNoiseWithIntervalsThatHold) {
  output_of("gprelm generate sinc --rows 1500 -o train.npy");
  output_of("gprelm generate sinc --rows 2000 --seed 1 -o test.csv");
  const Result fitted = shell("gprelm fit train.npy -o m");
  ASSERT_EQ(fitted.status, 0) << fitted.err;
  EXPECT_EQ(fitted.out, "");
  for (const char* part : {"rows      1500", "regression", "grown", "sigma", "RMSE 0.1", "time"}) {
    EXPECT_TRUE(contains(fitted.err, part));
  }

  const std::string text = output_of("gprelm predict m test.csv --level 0.8");
  EXPECT_EQ(first_line(text), "prediction,std,lower,upper,novel");
  const Csv predicted(text);
  const std::vector<double> y = Csv(read_file("test.csv")).numbers("y");
  const double rmse = rms_difference(predicted.numbers("prediction"), y);
  EXPECT_LT(rmse, 0.125);  // The noise alone gives 0.115.
  const std::vector<double> lower = predicted.numbers("lower");
  const std::vector<double> upper = predicted.numbers("upper");
  double covered = 0;
  for (std::size_t i = 0; i < y.size(); ++i)
    covered += lower[i] <= y[i] && y[i] <= upper[i] ? 1 : 0;
  EXPECT_NEAR(covered / 2000, 0.8, 0.05);

  const std::string scoring = "gprelm score m test.csv --level 0.8 --json";
  EXPECT_NEAR(json_number(scoring, "rmse"), rmse, 1e-13);
  EXPECT_NEAR(json_number(scoring, "coverage"), covered / 2000, 1e-13);
}

TEST_F(Program, OptionsReachTheModel) {
  output_of("gprelm generate friedman --rows 100 -o d.csv");
  const std::string json = output_of(
      "gprelm fit d.csv - <d.csv -o m --layer random --hidden 2^4 --sigma 2^-3 --range -100,0 "
      "--seed 18446744073709551615 --solver dual --method correlation --scale none --device cpu "
      "--threads 1 --memory 2G --ignore x2 --ignore 3 --json");
  for (const char* part : {R"("rows": 200,)", R"("inputs": 3,)", R"("hidden": 16,)",
                           R"("sigma": 0.125,)", R"("solver": "dual")", R"("device": "cpu")",
                           R"("seed": 18446744073709551615,)", R"("scale": 1.0,)"}) {
    EXPECT_TRUE(contains(json, part));
    EXPECT_TRUE(contains(output_of("gprelm info m --json"), part));
  }
}

TEST_F(Program, OnlyAFitThatMakesAnInputOfEachCategoryRefusesThousands) {
  std::string text = "name,a,y\n";
  for (int row = 0; row < 1100; ++row) text += fmt::format("n{},{},{}\n", row % 1001, row, row);
  write_file("t.csv", text);
  write_file("w.csv", "1,2\n3,4\n");
  for (const std::string command : {"gprelm fit t.csv -o m ", "gprelm cv t.csv --folds 2 "}) {
    for (const char* options : {"--layer random", "--method elm", "--layer-file w.csv"}) {
      expect_refused(command + options, 1, "more than 1000 different texts");
    }
    output_of(command + "--hidden 4");
  }
}

TEST_F(Program, ALayerFileFixesTheLayer) {
  write_table("a,y", [](int a) { return std::to_string(a * a); });
  write_file("w.csv", "1,-2,3\n0.5,0.25,-1\n");
  write_file("other.csv", "1,-2,3\n0.5,2,-1\n");
  const auto predictions = [](const std::string& options) {
    return output_of("gprelm fit t.csv -o m --sigma 0.01 " + options +
                     " && gprelm predict m t.csv --interval paper | cut -d, -f1");
  };
  const std::string mine = predictions("--layer-file w.csv");
  EXPECT_EQ(json_number("gprelm info m --json", "hidden"), 3);
  EXPECT_LT(rms_difference(Csv(predictions("--layer-file w.csv --seed 9")).numbers("prediction"),
                           Csv(mine).numbers("prediction")),
            1e-6);
  EXPECT_NE(predictions("--layer-file other.csv"), mine);
  EXPECT_NE(predictions("--layer-file w.csv --normalize off"), mine);
}

TEST_F(Program, SeveralTargetsArePrefixed) {
  write_table("a,t,=u", [](int a) { return fmt::format("{},{}", a % 7, 1000 * (a % 7) + 5); });
  const std::string text = output_of(
      "gprelm fit --target t --target 3 t.csv -o m --layer random && gprelm predict m t.csv");
  EXPECT_EQ(first_line(text),
            "t_prediction,t_std,t_lower,t_upper,'=u_prediction,'=u_std,'=u_lower,'=u_upper,novel");
  const Csv table(text);
  EXPECT_NEAR(table.numbers("'=u_prediction")[9], 1000 * table.numbers("t_prediction")[9] + 5,
              1e-3);
}

TEST_F(Program, AnArgumentIsNeverReadAsAList) {
  for (const char* name : {"[Na]", "[a b]", "[]", "[[aa]]", "{}", "%%", "++"}) {
    write_table(fmt::format("a,{},b", name),
                [](int a) { return fmt::format("{},{}", a % 7, a % 3); });
    std::filesystem::rename("t.csv", name);
    output_of(
        fmt::format("gprelm fit '{0}' --target '{0}' --target=b -o 'm{0}' --layer random", name));
    EXPECT_TRUE(contains(first_line(output_of(fmt::format("gprelm predict 'm{0}' '{0}'", name))),
                         fmt::format("{}_prediction,", name)));
  }
}

TEST_F(Program, LabelsComeOutAsSpelledButNeverAsFormulas) {
  const std::vector<std::string> labels = {"+", "-", "-1", "=1+1", "\"a,b\"", "007"};
  write_table("a,c,y", [&](int a) { return fmt::format("k{},{}", a % 6, labels[a % 6]); });
  EXPECT_TRUE(contains(
      output_of("gprelm fit t.csv -o m --layer random --ignore a --task classification --json"),
      R"("007")"));
  write_file("new.csv", "c\nk0\nk1\nk2\nk3\nk4\nk5\n");
  for (const std::string interval : {"calibrated", "paper"}) {
    const std::string text = output_of("gprelm predict m new.csv --interval " + interval);
    EXPECT_EQ(first_line(text), R"(prediction,p_-1,p_007,p_+,p_-,p_=1+1,"p_a,b",novel)");
    for (const char* start : {"\n+,", "\n-,", "\n-1,", "\n'=1+1,", "\n\"a,b\",", "\n007,"}) {
      EXPECT_TRUE(contains(text, start));
    }
  }
  EXPECT_EQ(json_number("gprelm score m t.csv --json", "accuracy"), 1);
}

TEST_F(Program, SaysWhatItFilledInOrLeftOut) {
  write_table("a,id,b,c,y", [](int a) {
    return fmt::format("n{},{},{},{}", a, a < 3 ? "?" : "4", a == 7 ? "Red" : "red",
                       a > 57 ? "" : std::to_string(a / 20));
  });
  const Result fitted = shell("gprelm fit t.csv -o m --layer random");
  for (const char* part :
       {R"(left out column 2 "id")", "left out 2 rows with no target", "3 missing values filled in",
        "--task classification", R"(both "Red" and "red")", R"(only one row, such as "Red")",
        "rows      58"}) {
    EXPECT_TRUE(contains(fitted.err, part));
  }
  EXPECT_EQ(json_number("gprelm info m --json", "schema/inputs/1/fill"), 4);
  EXPECT_GT(json_number("gprelm info m --json", "importance/0"), 0.5);
  EXPECT_TRUE(contains(output_of("gprelm info m"), R"(2 categories: "Red", "red")"));

  const Result predicted = shell(R"(printf 'a,b,c\n1,,blue\n' | gprelm predict m -)");
  EXPECT_EQ(Csv(predicted.out).numbers("prediction").size(), 1);
  EXPECT_TRUE(
      contains(predicted.err, R"(1 row with a value that the fit never saw, such as "blue")"));
}

TEST_F(Program, PredictsAcrossChunksAndWarnsOnce) {
  write_table("a,y", [](int a) { return std::to_string(a + a % 3); });
  output_of("gprelm fit t.csv -o m --layer random --hidden 8 --sigma 0.01");
  const Result result = shell(
      "{ echo a; yes 1000 | head -n 300000; echo 30; } | gprelm predict m - -o p.csv &&"
      "wc -l <p.csv && { head -n 1 p.csv; tail -n 1 p.csv; } >last.csv");
  EXPECT_EQ(result.out, "300002\n");
  EXPECT_NEAR(Csv(read_file("last.csv")).numbers("prediction").at(0),
              Csv(output_of("echo 30 | gprelm predict m -")).numbers("prediction").at(0), 1e-8);
  EXPECT_TRUE(contains(result.err, "novel: 300000 of 300001 rows"));
  const std::string warning = first_line(result.err);
  EXPECT_TRUE(contains(warning, "warning: "));
  EXPECT_EQ(result.err.rfind(warning), 0) << result.err;
}

TEST_F(Program, DescribesItself) {
  EXPECT_TRUE(output_of("gprelm --version").starts_with("gprelm 0."));
  EXPECT_TRUE(contains(output_of("gprelm fit --help"), "--sigma S|auto"));
  EXPECT_TRUE(output_of("gprelm devices").starts_with("cpu "));
  EXPECT_GT(json_number("gprelm devices --json", "devices/0/memory"), 0);
}

}  // namespace
}  // namespace gprelm::cli
