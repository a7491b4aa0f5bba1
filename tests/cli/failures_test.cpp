// The built program fails clearly, and leaves every file as it was.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

class Failure : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    output_of("gprelm generate friedman --rows 50 -o d.csv");
    write_file("out", "earlier");
  }

  static void expect_failure(const std::string& line, int status, std::string_view message) {
    const bool writes_table =
        line.find("predict") != std::string::npos || line.find("generate") != std::string::npos;
    const std::string earlier =
        writes_table ? "earlier" : R"(--------{"__metadata__":{"format":"gprelm")";
    write_file("out", earlier);
    expect_refused(line, status, message);
    EXPECT_TRUE(read_file("out") == earlier) << line;
  }
};

TEST_F(Failure, BadUsageHasStatusTwo) {
  expect_failure("gprelm", 2, "gprelm [OPTIONS] [COMMAND]");
  expect_failure("gprelm train d.csv", 2, "train");
  expect_failure("gprelm fit d.csv", 2, "--output is required");
  expect_failure("gprelm fit d.csv -o out --sigma low", 2, R"(--sigma "low": expected auto or)");
  expect_failure("gprelm fit d.csv -o out --sigma -1", 2, "sigma");
  expect_failure("gprelm fit d.csv -o out --hidden 2.5", 2, "--hidden");
  expect_failure("gprelm fit d.csv -o out --range 1", 2, "--range");
  expect_failure("gprelm fit d.csv -o out --memory lots", 2, "--memory");
  expect_failure("gprelm fit d.csv -o out --layer deep", 2, "grown|random");
  expect_failure("gprelm fit d.csv -o out --target price", 2, "no such column");
  expect_failure("gprelm fit d.csv -o out --encoding runic", 2, "--encoding");
  expect_failure("gprelm fit d.csv -o out --method elm --sigma 0 --hidden 26754", 2,
                 "at most 26753");
  expect_failure("gprelm fit - - -o out", 2, "only once");
  expect_failure("gprelm generate friedman --rows 5 --inputs 4 -o out", 2, "--inputs 4");
}

TEST_F(Failure, InfiniteInput) {
  write_file("bad.csv", "a,y\n1,2\ninf,3\n");
  expect_failure("gprelm fit bad.csv -o m", 1,
                 R"(bad.csv, line 3, column 1 "a": "inf" is infinite)");
}

TEST_F(Failure, MismatchedShapes) {
  write_file("narrow.csv", "1,2,3\n4,5,6\n");
  expect_failure("gprelm fit d.csv narrow.csv -o m", 1,
                 "narrow.csv has 3 columns, but d.csv has 6");
  expect_failure("gprelm fit d.csv -o m --layer-file narrow.csv", 1, "layer");
  output_of("gprelm fit d.csv -o m --layer random");
  expect_failure("gprelm predict m narrow.csv -o out", 1, "the model takes 5 inputs");
}

TEST_F(Failure, ADualFitTooLargeForMemory) {
  output_of("gprelm generate sinc --rows 46341 -o big.npy");
  expect_failure("gprelm fit big.npy -o m --layer random --sigma 1 --solver dual --memory 1G", 1,
                 "bytes");
}

TEST_F(Failure, AnAbsentGpu) {
  expect_failure("gprelm fit d.csv -o m --layer random --device cuda:99", 1, "cuda:99");
}

TEST_F(Failure, UnreadableFiles) {
  expect_failure("gprelm fit absent.csv -o out", 1, "cannot read absent.csv: No such file");
  expect_failure("gprelm fit . -o out", 1, "cannot read .: Is a directory");
  expect_failure("gprelm info d.csv", 1, "d.csv");
}

TEST_F(Failure, AnUnwritableOutputIsFoundBeforeTheDataIsRead) {
  expect_failure("gprelm fit absent.csv -o nowhere/m", 1, "cannot write nowhere/m");
  expect_failure("gprelm generate sinc --rows 5 -o - >/dev/full", 1, "No space left");
}

TEST_F(Failure, AnInputIsNeverOverwritten) {
  output_of("gprelm fit d.csv -o m --layer random && ln -s d.csv link");
  const std::string data = read_file("d.csv");
  expect_failure("gprelm fit d.csv -o ./d.csv", 2, "overwrite");
  expect_failure("gprelm fit - -o link <d.csv", 2, "overwrite");
  expect_failure("gprelm predict m d.csv -o d.csv", 2, "overwrite");
  expect_failure("gprelm predict m d.csv -o m", 2, "overwrite");
  EXPECT_EQ(read_file("d.csv"), data);
}

TEST_F(Failure, ARefusedPredictionWritesNothing) {
  output_of("gprelm fit d.csv -o m --layer random");
  expect_failure("gprelm predict m d.csv --level 95", 2, "level");
  expect_failure("gprelm predict m d.csv --level 95 -o out", 2, "level");
}

TEST_F(Failure, AnInterruptLeavesNoDraft) {
  // A job in the background would ignore SIGINT, so the watcher goes there instead.
  expect_failure(
      "sh -c '(for i in $(seq 500); do ls -A | grep -q part$ && break; sleep 0.01; done; "
      "kill -INT $$) & exec gprelm generate sinc --rows 1e8 -o out' || exit $?",
      130, "");
}

TEST_F(Failure, AnInterruptEndsAPredictionThatWaitsForInput) {
  output_of("gprelm fit d.csv -o m --layer random && mkfifo pipe");
  // The program holds the pipe open itself, so its input never ends.
  expect_failure(
      "timeout -s KILL 20 sh -c 'exec 3<>pipe; yes 1,2,3,4,5 | head -n 500 >&3; "
      "(for i in $(seq 1000); do [ -s .gprelm-*.part ] && break; sleep 0.01; done; kill -INT $$) & "
      "exec gprelm predict m pipe -o out' || exit $?",
      130, "");
}

TEST_F(Failure, AKillLeavesTheEarlierFile) {
  output_of("gprelm fit d.csv -o m --layer random");
  const Result result = shell(
      "yes 1,2,3,4,5 | gprelm predict m - --memory 16M -o out & "
      "for i in $(seq 2000); do [ -s .gprelm-*.part ] && break; sleep 0.01; done; "
      "[ -s .gprelm-*.part ] && echo writing; kill -KILL $!; wait");
  EXPECT_EQ(result.out, "writing\n");
  EXPECT_TRUE(read_file("out") == "earlier");
}

TEST_F(Failure, AnUpdateThatIsStoppedLeavesItsModel) {
  output_of("gprelm fit d.csv -o m --layer random --hidden 5");
  const std::string model = read_file("m");
  // More than a pipe holds has been read when the signal comes, and the input has not ended.
  for (const auto& [signal, status] : {std::pair{"INT", 130}, {"KILL", 137}}) {
    expect_failure(std::string("{ yes 1,2,3,4,5,6 | head -n 30000; kill -") + signal +
                       " $(cat pid); rm pid; } | "
                       "sh -c 'echo $$ >pid; exec gprelm update m - -o m' || exit $?",
                   status, "");
  }
  // This signal comes in the middle of writing.
  expect_failure("ulimit -c 0; ulimit -f 1; gprelm update m d.csv -o m || exit $?", 153, "");
  EXPECT_TRUE(read_file("m") == model);
}

// A limit on the size of files makes a write fail part-way, as a full disk does.
TEST_F(Failure, AFullDiskLeavesTheEarlierFile) {
  output_of("gprelm fit d.csv -o m --layer random && gprelm generate sinc --rows 1e5 -o big.csv");
  const std::string full = "trap '' XFSZ; ulimit -f 1; ";
  expect_failure(full + "gprelm fit d.csv -o out --layer random", 1, "cannot write");
  expect_failure(full + "gprelm predict m d.csv -o out", 1, "cannot write");
  expect_failure(full + "gprelm generate sinc --rows 1e4 -o out", 1, "cannot write");
  for (const char* threads : {"1", "2"}) {
    expect_failure(full + "TMPDIR=. gprelm fit big.csv -o out --threads " + threads, 1,
                   "set TMPDIR to another place");
  }
}

TEST_F(Failure, ABadRowFarDownLeavesTheEarlierFile) {
  output_of("gprelm fit d.csv -o m --layer random --hidden 5");
  expect_failure(
      "{ yes 1,2,3,4,5 | head -n 20000; echo 1,2,x,4,5; } | gprelm predict m - --memory 4M -o out",
      1, "standard input, line 20001, column 3");
}

}  // namespace
}  // namespace gprelm::cli
