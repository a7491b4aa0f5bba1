// The papers' methods and cross-validation, through the built program.
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include <nlohmann/json.hpp>

#include "support.hpp"

namespace gprelm::cli {
namespace {

class Methods : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    output_of("gprelm generate friedman --rows 120 -o d.csv");
  }

  static void expect_bad_usage(const std::string& line, std::string_view message) {
    const Result result = shell(line);
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_TRUE(contains(result.err, message)) << line;
    EXPECT_EQ(listing(), "d.csv") << line;
  }

  /// A number in the report that an earlier command left in the file `json`.
  static double reported(const std::string& key) { return json_number("cat json", key); }
};

TEST_F(Methods, EachFitsPredictsAndShowsItsSettings) {
  struct Case {
    const char* options;
    const char* text;
    const char* key;
    double value;
  };
  output_of("gprelm generate friedman --rows 200 --seed 1 -o test.csv");
  for (const auto& [options, text, key, value] : {
           Case{"correlation --layer random --hidden 30", "random, 30 nodes", "hidden", 30},
           Case{"rbf --hidden 30 --lambda2 2^3", "rbf, lambda2 8", "lambda2", 8},
           Case{"polynomial --hidden 30 --degree 3", "polynomial, degree 3", "degree", 3},
           Case{"elm --hidden 30 --sigma 2^-10", "method    elm", "sigma", 0x1p-10},
           Case{"multilayer --hidden 20x10x30", "20x10x30 nodes", "layers/1", 10},
           Case{"multilayer --hidden 30", "random, 30 nodes", "layers/0", 30},
           Case{"multilayer", "50x50x100 nodes", "hidden", 100},
       }) {
    SCOPED_TRACE(options);
    EXPECT_EQ(json_number(fmt::format("gprelm fit d.csv -o m --json --method {}", options), key),
              value);
    EXPECT_EQ(json_number("gprelm info m --json", key), value);
    EXPECT_TRUE(contains(output_of("gprelm info m"), text));
    EXPECT_EQ(first_line(output_of("gprelm predict m test.csv")),
              "prediction,std,lower,upper,novel");
    EXPECT_GT(json_number("gprelm score m test.csv --json", "r2"), 0.5);
  }
}

TEST_F(Methods, AnAutomaticWidthIsLikelierThanAPoorOne) {
  const std::string fit = "gprelm fit d.csv -o m --json --method rbf --hidden 20 --lambda2 ";
  EXPECT_GT(json_number(fit + "auto", "log_marginal_likelihood"),
            json_number(fit + "2^-12", "log_marginal_likelihood") + 10);
}

TEST_F(Methods, ThePseudoInverseInterpolatesAndHasNoInterval) {
  output_of("gprelm fit d.csv -o m --method elm --sigma 0 --hidden 200 --range -3,3");
  const std::string text = output_of("gprelm predict m d.csv");
  EXPECT_EQ(first_line(text), "prediction");
  EXPECT_LT(rms_difference(Csv(text).numbers("prediction"), Csv(read_file("d.csv")).numbers("y")),
            1e-6);
}

TEST_F(Methods, KindsOfNodeAreOneSettingAndNotAGrid) {
  const std::string options = " --hidden 8 --nodes ridge,box --likelihood gaussian --json";
  const std::string fitted = output_of("gprelm fit d.csv -o m" + options);
  for (const char* part : {R"("likelihood": "gaussian")", "ridge_nodes", "box_nodes"}) {
    EXPECT_TRUE(contains(fitted, part));
  }
  const std::string validated = output_of("gprelm cv d.csv --folds 2" + options);
  EXPECT_EQ(nlohmann::json::parse(validated).at("results").size(), 1);
}

TEST_F(Methods, ASettingThatDoesNotApplyOrIsOutOfRangeIsNamed) {
  for (const auto& [options, message] : {
           std::pair("--lambda2 1", "lambda2"),
           {"--method polynomial --lambda2 auto", "lambda2"},
           {"--method rbf --lambda2 0", "lambda2"},
           {"--method rbf --lambda2 wide", "--lambda2"},
           {"--method rbf --degree 5", "degree"},
           {"--method elm --degree 5", "degree"},
           {"--method polynomial --degree 101", "degree"},
           {"--method polynomial --degree 0", "--degree"},
           {"--method rbf --solver primal", "primal"},
           {"--method rbf --sigma 0", "sigma"},
           {"--method elm --sigma -1", "sigma"},
           {"--method elm --hidden 5x5", "hidden with several layers"},
           {"--method multilayer --hidden 5x", "--hidden"},
           {"--method multilayer --layer grown", "layer"},
           {"--nodes ridge,tree", "one or more of ridge, box and local"},
           {"--nodes ridge,", "--nodes"},
           {"--likelihood probit", "auto|gaussian|logistic"},
           {"--method svm", "correlation|rbf|polynomial|elm|multilayer"},
       }) {
    expect_bad_usage(fmt::format("gprelm fit d.csv -o m {}", options), message);
    expect_bad_usage(fmt::format("gprelm cv d.csv {}", options), message);
  }
  expect_bad_usage("gprelm fit d.csv -o m --sigma 1,2", "only cv takes lists");
  expect_bad_usage("gprelm cv d.csv --sigma 1,auto", "not in a list");
  expect_bad_usage("gprelm cv d.csv --sigma 1,,2", "--sigma");
  expect_bad_usage("gprelm cv d.csv --method polynomial --degree 5,101", "degree");
  expect_bad_usage("gprelm cv d.csv --method multilayer --hidden 5x5,6x6", "--hidden");
  expect_bad_usage("gprelm cv d.csv --folds 1", "folds");
  expect_bad_usage("gprelm cv d.csv --repeats 0", "--repeats");
}

TEST_F(Methods, InfoGivesTheRankAndConditionWhicheverSolverRan) {
  // Rows of 8 nodes, centred, span 7 dimensions, and the kernel's constant adds one.
  const std::string fit = "gprelm fit d.csv -o m --layer random --hidden 8 --range -3,3 --json ";
  for (const std::string solver : {"primal", "dual"}) {
    SCOPED_TRACE(solver);
    // The least eigenvalue is sigma^2; the largest lies between N/2 and the trace, N.
    const double condition =
        json_number(fmt::format("{}--sigma 0.5 --solver {}", fit, solver), "condition");
    EXPECT_GT(condition, 60 / 0.25 / 2);
    EXPECT_LT(condition, 120 / 0.25 * 2);
    EXPECT_EQ(json_number("gprelm info m --json", "condition"), condition);
    EXPECT_EQ(json_number("gprelm info m --json", "rank"), 120);
  }
  output_of(fit + "--sigma 2^-25");
  EXPECT_EQ(json_number("gprelm info m --json", "rank"), 8);
  EXPECT_TRUE(contains(output_of("gprelm info m"), "rank      8 of 120"));
}

TEST_F(Methods, InfoSaysWhyItHasNoRank) {
  output_of("gprelm fit d.csv -o m --method rbf --hidden 8 --lambda2 1e3 --sigma 2^-25");
  EXPECT_TRUE(contains(output_of("gprelm info m --memory 10K --json"), R"("rank": null)"));
  const std::string text = output_of("gprelm info m --memory 10K");
  EXPECT_TRUE(contains(text, "rank      not computed: "));
  EXPECT_TRUE(contains(text, "bytes"));
  EXPECT_TRUE(contains(text, "importance"));
}

TEST_F(Methods, ListsMakeAGridWhoseBestIsNamed) {
  const std::string cv =
      "gprelm cv - <d.csv --method rbf --hidden 10,20 --lambda2 2^-9,3 --sigma 2^-7,100 --folds 3";
  output_of(cv + " --json >json");
  int trial = 0;
  std::vector<double> errors;
  for (const double hidden : {10, 20}) {
    for (const double lambda2 : {0x1p-9, 3.0}) {
      for (const double sigma : {0x1p-7, 100.0}) {
        const std::string result = fmt::format("results/{}/", trial++);
        EXPECT_EQ(reported(result + "hidden"), hidden);
        EXPECT_EQ(reported(result + "lambda2"), lambda2);
        EXPECT_EQ(reported(result + "sigma"), sigma);
        EXPECT_GT(reported(result + "train_seconds"), 0);
        errors.push_back(reported(result + "test_rmse"));
      }
    }
  }
  EXPECT_EQ(reported("best/test_rmse"), std::ranges::min(errors));
  // A narrow kernel with little noise only remembers its rows.
  EXPECT_LT(reported("results/4/train_rmse"), 0.01 * errors[4]);

  const std::string text = output_of(cv);
  EXPECT_EQ(first_line(text),
            "hidden  sigma  lambda2  train_rmse  test_rmse  test_deviation  train_seconds  "
            "test_seconds  test_coverage");
  EXPECT_EQ(std::ranges::count(text, '\n'), 1 + 8 + 2);
  EXPECT_TRUE(text.ends_with(
      fmt::format("\nbest: --hidden {} --sigma 2^-7 --lambda2 3\n", reported("best/hidden"))))
      << text;
}

TEST_F(Methods, FoldsRepeatsAndSeedReachTheValidation) {
  const auto error = [](const std::string& options) {
    return json_number("gprelm cv d.csv --method elm --hidden 9 --json " + options,
                       "best/test_rmse");
  };
  const double usual = error("");
  EXPECT_EQ(error("--folds 5 --repeats 1 --seed 0"), usual);
  for (const char* options : {"--folds 4", "--repeats 2", "--seed 1", "--ignore x4"}) {
    EXPECT_NE(error(options), usual) << options;
  }
}

TEST_F(Methods, ValidationTakesClassesCategoriesAndMissingValues) {
  std::string text = "a,c,y\n";
  for (int a = 0; a < 60; ++a) {
    text += fmt::format("{},k{},{}\n", a == 7 ? "?" : std::to_string(a), a % 3,
                        a == 9 ? "" : (a % 3 == 0 ? "yes" : "no"));
  }
  write_file("t.csv", text);
  for (const char* options : {"--hidden 8", "--method polynomial --degree 2,3 --hidden 10",
                              "--method multilayer --hidden 10x10"}) {
    EXPECT_EQ(json_number(fmt::format("gprelm cv t.csv --json {}", options), "best/test_accuracy"),
              1)
        << options;
  }
  EXPECT_TRUE(contains(output_of("gprelm cv t.csv --method elm"), "train_accuracy  test_accuracy"));
}

}  // namespace
}  // namespace gprelm::cli
