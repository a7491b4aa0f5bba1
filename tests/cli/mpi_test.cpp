// gprelm-mpi under Open MPI, on this machine's loopback.

#include <fmt/format.h>

#include "support.hpp"

namespace gprelm::cli {
namespace {

std::string on_ranks(int ranks, const std::string& arguments) {
  // Open MPI 5 would refuse the first setting as an argument, and ignores it as a variable.
  // Open MPI 4 insists on a remote shell even where it needs none.
  return fmt::format(
      "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm_rsh_agent=false timeout 100 mpirun "
      "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
      "-n {} gprelm-mpi {}",
      ranks, arguments);
}

class Mpi : public InFolder {
 protected:
  /// Uneven shards, one of them empty.
  static void write_shards() {
    int seed = 0;
    for (const int rows : {700, 1, 9000, 40}) {
      output_of(
          fmt::format("gprelm generate friedman --rows {} --seed {} -o s{}.csv", rows, seed, seed));
      ++seed;
    }
    write_file("s4.csv", first_line(read_file("s0.csv")) + '\n');
  }

  static void expect_one_fit(int ranks, const std::string& arguments,
                             std::initializer_list<const char*> columns, double tolerance) {
    SCOPED_TRACE(arguments);
    output_of("gprelm fit -o one.gprelm " + arguments);
    output_of(on_ranks(ranks, "fit -o many.gprelm " + arguments));
    for (const char* key : {"rows", "hidden", "calibration_rows"}) {
      EXPECT_EQ(json_number("gprelm info many.gprelm --json", key),
                json_number("gprelm info one.gprelm --json", key));
    }
    const Csv one(output_of("gprelm predict one.gprelm s0.csv"));
    const Csv many(output_of("gprelm predict many.gprelm s0.csv"));
    for (const char* column : columns) {
      EXPECT_LT(rms_difference(many.numbers(column), one.numbers(column)), tolerance) << column;
    }
  }
};

TEST_F(Mpi, UnevenAndEmptyShardsGiveOneFit) {
  write_shards();
  const auto columns = {"prediction", "lower", "upper"};
  expect_one_fit(4, "s*.csv --layer random --hidden 30 --sigma 2^-20", columns, 1e-5);
  expect_one_fit(3, "s*.csv --method elm --hidden 30 --sigma 0.5", columns, 1e-6);
  // Rank 0's file is the empty one, and the last ranks have none.
  expect_one_fit(6, "s4.csv s0.csv s1.csv s3.csv --hidden 24", columns, 1e-6);
}

TEST_F(Mpi, CentresAndAnExactProcessGiveOneFit) {
  write_shards();
  const auto columns = {"prediction", "upper"};
  expect_one_fit(3, "s*.csv --method rbf --hidden 20 --centres 50 --sigma 0.05", columns, 1e-5);
  EXPECT_EQ(json_number("gprelm info many.gprelm --json", "centres"), 50);
  expect_one_fit(2, "s1.csv s3.csv", columns, 1e-5);
  EXPECT_EQ(json_number("gprelm info many.gprelm --json", "local_nodes"), 41);
}

TEST_F(Mpi, RanksAgreeOnClassesAndCategories) {
  const auto shard = [](std::initializer_list<const char*> rows) {
    std::string text = "size,colour,kind\n";
    for (int number = 0; number < 12; ++number) {
      for (const char* row : rows) text += fmt::format("{},{}\n", number, row);
    }
    return text;
  };
  write_file("s0.csv", shard({"red,cat", "tan,eel"}));
  write_file("s1.csv", shard({"blue,dog"}));
  write_file("s2.csv", shard({",ant", ",cat"}));
  expect_one_fit(3, "s*.csv --layer random --hidden 8 --sigma 0.1",
                 {"p_ant", "p_cat", "p_dog", "p_eel"}, 1e-6);
}

TEST_F(Mpi, BoxesEffectsAndALogisticLikelihoodGiveOneFit) {
  for (const int shard : {0, 1, 2}) {
    std::string text = "a,b,town,size,kind\n";
    for (int row = 400 * shard; row < (shard < 2 ? 400 * (shard + 1) : 0); ++row) {
      const int a = row * 37 % 101;
      const int b = row * 53 % 97;
      const int size = ((a > 30) == (b > 60) ? 9 : 0) + row % 41 % 5 + row * 7 % 3;
      text += fmt::format("{},{},t{},{},k{}\n", a, b, row % 41, size, size / 6);
    }
    write_file(fmt::format("s{}.csv", shard), text);
  }
  expect_one_fit(3, "s*.csv --ignore size --hidden 48", {"p_k0", "p_k1", "p_k2"}, 1e-4);
  EXPECT_GT(json_number("gprelm info many.gprelm --json", "box_nodes"), 1);
  expect_one_fit(3, "s*.csv --ignore kind --target size --hidden 48", {"prediction", "upper"},
                 1e-4);
  EXPECT_GT(json_number("gprelm info many.gprelm --json", "box_nodes"), 1);
}

TEST_F(Mpi, ColumnsThatARankWouldLeaveOutArePooled) {
  std::string first = "p,q,s,tag,y\n";
  std::string second = first;
  for (int row = 0; row < 40; ++row) {
    first += fmt::format("{},{},,t{},{}.5\n", row, row % 7, row % 4, row % 5);
    if (row < 9) second += fmt::format("{},,{},t{},{}.5\n", row, row % 2, row, row % 3);
  }
  write_file("s0.csv", first);
  write_file("s1.csv", second);
  expect_one_fit(2, "s*.csv --layer random --hidden 8 --sigma 0.01", {"prediction"}, 1e-6);
}

TEST_F(Mpi, ADefaultFitTakesThousandsOfCategories) {
  std::string text = "name,a,y\n";
  for (int row = 0; row < 1100; ++row) text += fmt::format("n{},{},{}\n", row % 1001, row, row);
  write_file("s0.csv", text);
  write_file("s1.csv", text);
  output_of(on_ranks(2, "fit s0.csv s1.csv -o m --hidden 4"));
  EXPECT_TRUE(contains(output_of("gprelm info m"), "1001 categories"));
  EXPECT_TRUE(contains(shell(on_ranks(2, "fit s0.csv s1.csv -o m --layer random")).err,
                       "more than 1000 different texts"));
}

TEST_F(Mpi, ABadFileEndsEveryRankWithItsMessageAndNoModel) {
  write_shards();
  write_file("s2.csv", read_file("s2.csv") + "1,1,oops,1,1,1\n");
  const Result result = shell(on_ranks(4, "fit s*.csv -o m.gprelm"));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "error: rank 2: s2.csv"));
  EXPECT_TRUE(contains(result.err, "oops"));
  EXPECT_EQ(listing(), "s0.csv s1.csv s2.csv s3.csv s4.csv");
}

TEST_F(Mpi, AnErrorCannotControlTheTerminal) {
  write_file("s\x1b.csv", "x,y\n1,2\n2,3\n3,4\n4,5,6,7\n5,6\n");
  const Result result = shell(on_ranks(1, "fit s*.csv -o m.gprelm"));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "error: rank 0: s"));
  EXPECT_EQ(result.err.find('\x1b'), std::string::npos);
}

TEST_F(Mpi, WhatRanksCannotShareIsRefused) {
  write_file("s.csv", "x,y\n1,2\n2,3\n");
  const Result kernel = shell(on_ranks(2, "fit s.csv -o m --method rbf"));
  EXPECT_EQ(kernel.status, 2);
  EXPECT_TRUE(contains(kernel.err, "the method rbf needs"));
  const Result usage = shell(on_ranks(3, "fit s.csv"));
  EXPECT_EQ(usage.status, 2);
  EXPECT_TRUE(contains(usage.err, "is required"));
  EXPECT_EQ(usage.err.find("is required"), usage.err.rfind("is required"));
}

TEST_F(Mpi, FastPrecisionRoundsAlikeOnEveryRank) {
  write_shards();
  const auto columns = {"prediction", "lower", "upper"};
  const std::string random = "s*.csv --layer random --hidden 30 --precision fast --sigma ";
  for (const std::string& arguments :
       {random + "0.25", random + "2^-8", std::string("s*.csv --hidden 40")}) {
    expect_one_fit(3, arguments, columns, 1e-6);
    EXPECT_GE(json_number("gprelm info many.gprelm --json", "bits"), 12);
    EXPECT_NEAR(json_number("gprelm info many.gprelm --json", "rounding_ridge") /
                    json_number("gprelm info one.gprelm --json", "rounding_ridge"),
                1, 1e-6);
  }
  EXPECT_TRUE(
      contains(shell(on_ranks(2, "fit -o m " + random + "1e-9")).err, "too small for fast"));

  // Without noise the first pass is in vain, and the ranks make another in float64.
  for (const int rank : {0, 1}) {
    std::string text = "x,y\n";
    for (int row = rank; row < 1000; row += 2) text += fmt::format("{},{}\n", row, row * row);
    write_file(fmt::format("n{}.csv", rank), text);
  }
  output_of(on_ranks(2, "fit -o m n0.csv n1.csv --hidden 40"));
  EXPECT_EQ(json_number("gprelm info m --json", "bits"), 0);
}

TEST_F(Mpi, EachRankTakesAGpuWhereThereIsOne) {
  if (!contains(output_of("gprelm devices"), "cuda:0")) GTEST_SKIP() << "there is no GPU";
  write_shards();
  const std::string small = "s0.csv s3.csv --layer random --hidden 10 ";
  for (const char* way : {"--sigma 2^-20", "--sigma 0.25 --precision fast"}) {
    expect_one_fit(2, small + "--device cuda " + way, {"prediction"}, 1e-6);
    EXPECT_TRUE(contains(output_of("gprelm info many.gprelm"), "cuda:0"));
  }
}

/// The test double then has a GPU for each rank, and reports which of them each process started.
TEST_F(Mpi, ARankStartsNoGpuButItsOwn) {
  if (!contains(output_of("gprelm devices"), "test double")) GTEST_SKIP() << "needs the double";
  write_shards();
  const std::string traced = "GPRELM_DOUBLE_GPUS=3 GPRELM_DOUBLE_TRACE=1 ";
  const std::string fit = on_ranks(2, "fit -o m s0.csv s3.csv --layer random --hidden 10");
  const Result run = shell(traced + fit + " --device cuda");
  EXPECT_EQ(run.status, 0) << run.err;
  for (const char* line : {"a context on GPU 0", "a context on GPU 1"}) {
    EXPECT_TRUE(contains(run.err, line));
    EXPECT_EQ(run.err.find(line), run.err.rfind(line));
  }
  EXPECT_FALSE(contains(run.err, "a context on GPU 2"));

  // Under auto, so small a fit repays no GPU.
  EXPECT_FALSE(contains(shell(traced + fit).err, "a context"));

  // Only rank 1 has the rows to repay its GPU. That one is busy, and the others are not its own.
  output_of("gprelm generate friedman --rows 90000 -o large.npy");
  output_of("gprelm generate friedman --rows 50 -o small.npy");
  const Result busy = shell(
      traced + "GPRELM_DOUBLE_BUSY=1 " +
      on_ranks(2,
               "fit -o m small.npy large.npy --layer random --hidden 700 --sigma 1 --threads 1"));
  EXPECT_EQ(busy.status, 0) << busy.err;
  EXPECT_TRUE(contains(busy.err, "cannot use the GPU cuda:1")) << busy.err;
  EXPECT_FALSE(contains(busy.err, "a context on GPU 2"));
}

}  // namespace
}  // namespace gprelm::cli
