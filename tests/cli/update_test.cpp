// update, merge and fit --like, through the built program.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

/// Three shards, and the model `a` of the first.
class Shards : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    output_of(
        "gprelm generate friedman --rows 60 --seed 1 -o a.csv &&"
        "gprelm generate friedman --rows 70 --seed 2 -o b.csv &&"
        "gprelm generate friedman --rows 80 --seed 3 -o c.csv.gz &&" +
        fit("a.csv -o a"));
  }

  /// Without scaling, the layer and sigma do not depend on the rows.
  static std::string fit(const std::string& files) {
    return "gprelm fit --layer random --hidden 20 --sigma 2^-5 --scale none " + files;
  }

  static double difference(const std::string& one, const std::string& other) {
    const auto means = [](const std::string& model) {
      return Csv(output_of("gprelm predict " + model + " b.csv")).numbers("prediction");
    };
    return rms_difference(means(one), means(other));
  }

  static void expect_refusal(const std::string& line, int status, std::string_view message) {
    const std::string before = read_file("a") + read_file("b.csv");
    expect_refused(line, status, message);
    EXPECT_TRUE(read_file("a") + read_file("b.csv") == before) << line;
  }
};

TEST_F(Shards, UpdatesAndMergesEqualOneFit) {
  output_of(fit("a.csv b.csv c.csv.gz -o whole"));
  EXPECT_GT(difference("a", "whole"), 0.01);

  EXPECT_EQ(json_number("gprelm fit --like a b.csv c.csv.gz -o rest --json --threads 1", "rows"),
            150);
  EXPECT_EQ(json_number("gprelm merge a rest -o merged --json", "rows"), 210);
  EXPECT_LT(difference("merged", "whole"), 1e-8);

  EXPECT_EQ(json_number("gprelm update a - c.csv.gz <b.csv -o a --json", "rows"), 210);
  EXPECT_LT(difference("a", "whole"), 1e-8);
}

TEST_F(Shards, AnUpdateFindsItsColumnsAndWeights) {
  output_of(R"(awk -F, '{print $6, NR == 1 ? "w" : 2, $5, $4, $3, $2, $1}' b.csv >twice.txt)");
  output_of("gprelm update a twice.txt --weight-column w -o m");
  output_of(fit("a.csv b.csv b.csv -o whole"));
  EXPECT_LT(difference("m", "whole"), 1e-8);
}

TEST_F(Shards, ModelOptionsBesideLikeAreNamed) {
  for (const char* option :
       {"--task regression", "--method correlation", "--layer random", "--hidden 20",
        "--sigma auto", "--lambda2 1", "--degree 2", "--range 0,1", "--normalize on",
        "--layer-file a.csv", "--scale none", "--seed 0", "--solver auto", "--nodes ridge",
        "--likelihood auto", "--categorical x1"}) {
    const std::string given = option;
    expect_refusal("gprelm fit --like a b.csv -o m " + given, 2,
                   given.substr(0, given.find(' ')) + " cannot be given with --like");
  }
  expect_refusal("gprelm fit --like a b.csv -o m --seed 1 --hidden 5", 2, "--hidden, --seed");
}

TEST_F(Shards, OnlyAnUpdateReplacesAnInput) {
  expect_refusal("gprelm update a b.csv -o b.csv", 2, "overwrite");
  expect_refusal("gprelm fit --like a b.csv -o a", 2, "overwrite");
  expect_refusal("gprelm merge a a -o a", 2, "overwrite");
}

TEST_F(Shards, AFailedUpdateLeavesItsModel) {
  write_file("bad.csv", read_file("b.csv") + "1,2,3,4,oops,6\n");
  expect_refusal("gprelm update a bad.csv -o a", 1, "oops");
  expect_refusal("gprelm update a - - -o a", 2, "only once");
  expect_refusal("trap '' XFSZ; ulimit -f 2; gprelm update a b.csv -o a", 1, "cannot write");
}

TEST_F(Shards, UnlikeModelsAndOtherMethodsAreRefused) {
  output_of(fit("b.csv -o other --seed 1"));
  EXPECT_TRUE(contains(shell("gprelm merge a other -o m").err, "seed"));
  output_of("gprelm fit a.csv -o kernel --method rbf --hidden 5");
  EXPECT_TRUE(contains(shell("gprelm update kernel b.csv -o m").err, "rbf"));
  EXPECT_FALSE(std::filesystem::exists("m"));
}

TEST_F(Shards, ANewClassIsRefusedByName) {
  write_file("two.csv", "a,y\n1,cat\n2,cat\n3,cat\n7,dog\n8,dog\n9,dog\n");
  write_file("three.csv", "a,y\n1,cat\n20,eel\n");
  output_of("gprelm fit two.csv -o a --method elm --hidden 4");
  expect_refusal("gprelm update a three.csv -o a", 1, "eel");
}

}  // namespace
}  // namespace gprelm::cli
