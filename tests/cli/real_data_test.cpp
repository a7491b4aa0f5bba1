// The built program on public data sets, found through GPRELM_DATA_DIR.
#include <fmt/format.h>

#include <cstdlib>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

class RealData : public InFolder {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("GPRELM_DATA_DIR");
    if (folder == nullptr) GTEST_SKIP() << "GPRELM_DATA_DIR is not set";
    const std::filesystem::path data = std::filesystem::absolute(folder);
    InFolder::SetUp();
    std::filesystem::create_directory_symlink(data, "data");
  }

  /// The paper's model's predictions for its own training rows.
  static Csv paper_predictions(const std::string& file) {
    output_of("gprelm fit " + file + " --layer random --hidden 160 --sigma 2^-20 -o m");
    return Csv(output_of("gprelm predict m " + file + " --interval paper"));
  }
};

TEST_F(RealData, Friedman) {
  const Csv predicted = paper_predictions("data/papers/friedman.csv");
  const Csv truth(read_file("data/papers/friedman.csv"));
  // The targets' deviation is 5.2, and their noise's is 1.
  EXPECT_LT(rms_difference(predicted.numbers("prediction"), truth.numbers("target")), 1.5);
  const double deviation = predicted.numbers("std").at(0);
  EXPECT_GT(deviation, 0);
  EXPECT_NEAR((predicted.numbers("upper")[0] - predicted.numbers("prediction")[0]) / deviation,
              1.96, 1e-3);
}

TEST_F(RealData, Iris) {
  const Csv predicted = paper_predictions("data/papers/iris.csv");
  const Csv truth(read_file("data/papers/iris.csv"));
  int right = 0;
  for (std::size_t i = 0; i < 150; ++i) {
    right += predicted.text("prediction").at(i) == truth.text("target").at(i) ? 1 : 0;
  }
  EXPECT_GE(right, 145);
  EXPECT_GT(predicted.numbers("p_Iris-setosa").at(0), 0.5);
}

TEST_F(RealData, Kin40k) {
  output_of("gzip -dc data/bench/kin40k.csv.gz > all.csv");
  output_of("head -n 8001 all.csv > train.csv && sed 2,36001d all.csv > test.csv");
  output_of("gprelm fit train.csv -o m");
  // The targets' deviation is 1. On these held-out rows a default fit reaches about 0.13.
  const std::string score = "gprelm score m test.csv --json";
  EXPECT_LT(json_number(score, "rmse"), 0.16);
  EXPECT_NEAR(json_number(score, "coverage"), 0.95, 0.02);
}

TEST_F(RealData, FilesAsPublished) {
  struct Case {
    const char* file;
    const char* options;
    double rows;
    double inputs;
    double outputs = 1;
  };
  for (const Case& each : {
           Case{"iris.data", "", 150, 4, 3},
           Case{"breast-cancer-wisconsin.data", "--ignore 1 --task classification", 699, 9, 2},
           Case{"transfusion.data", "--task classification", 748, 4, 2},
           Case{"ecoli.data", "", 336, 7, 8},
           Case{"yacht_hydrodynamics.data", "", 308, 6},
           Case{"winequality-red.csv", "", 1599, 11},
           Case{"mtcars.csv", "--target mpg", 32, 10},
           Case{"dee.dat", "", 365, 6},
           Case{"wisconsin.dat", "", 699, 9, 2},
           Case{"labor.arff", "", 57, 16, 2},
           Case{"credit.a.arff", "", 690, 15, 2},
           Case{"heart_scale", "--task classification", 270, 13, 2},
       }) {
    SCOPED_TRACE(each.file);
    const std::string file = fmt::format("data/raw/{}", each.file);
    const std::string fitting = fmt::format("gprelm fit {} {} -o m --json", file, each.options);
    EXPECT_EQ(json_number(fitting, "rows"), each.rows);
    EXPECT_EQ(json_number("gprelm info m --json", "inputs"), each.inputs);
    EXPECT_EQ(json_number("gprelm info m --json", "outputs"), each.outputs);
    EXPECT_EQ(json_number("gprelm score --json m " + file, "rows"), each.rows);
  }
}

}  // namespace
}  // namespace gprelm::cli
