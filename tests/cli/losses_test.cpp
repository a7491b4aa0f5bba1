// No command loses a file or a row, outgrows --memory by much, or commands the terminal.
#include <fmt/format.h>

#include <filesystem>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

class Losses : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    output_of("gprelm generate friedman --rows 50 -o a.csv && cp a.csv b.csv && " + fit +
              "a.csv -o m");
  }

  const std::string fit = "gprelm fit --layer random --hidden 9 ";
};

TEST_F(Losses, ModelsAndTablesDoNotReplaceEachOther) {
  const std::string model = read_file("m");
  for (const std::string& line :
       {fit + "-o *.csv", std::string("gprelm update m b.csv -o a.csv"),
        std::string("gprelm merge m -o a.csv"), std::string("gprelm export m -o a.csv")}) {
    expect_refused(line, 2, "would replace a file that is not a model");
  }
  EXPECT_EQ(read_file("a.csv"), read_file("b.csv"));
  output_of("cp m other");
  expect_refused("gprelm predict other a.csv -o m", 2, "would replace a model");
  EXPECT_EQ(read_file("m"), model);
  output_of("head -c 300 m >cut && : >empty && " + fit + "a.csv -o cut && " + fit +
            "a.csv -o empty");
  EXPECT_EQ(read_file("cut"), model);
  EXPECT_EQ(read_file("empty"), model);
}

TEST_F(Losses, AnOpenFileIsAppendedTo) {
  const std::string predictions = output_of("gprelm predict m a.csv");
  for (const char* name : {"/dev/stdout >>log", "/dev/fd/5 5>>log", "/proc/self/fd/2 2>>log"}) {
    write_file("log", "keep\n");
    output_of(fmt::format("gprelm predict m a.csv -o {}", name));
    EXPECT_TRUE(read_file("log") == "keep\n" + predictions) << name;
  }
}

TEST_F(Losses, ALinkToNothingYetIsWrittenThrough) {
  output_of("mkdir store && ln -s v2 store/latest && ln -s store/latest link && " + fit +
            "a.csv -o link");
  EXPECT_TRUE(std::filesystem::is_symlink("link") && std::filesystem::is_symlink("store/latest"));
  EXPECT_TRUE(read_file("store/v2") == read_file("m"));
  output_of("ln -s loop loop");
  expect_refused(fit + "a.csv -o loop", 1, "cannot write");
}

TEST_F(Losses, UpdatesOfOneFileTakeTurns) {
  output_of(
      "for n in 1 2 3 4; do (sleep 0.3; cat a.csv) | gprelm update m - -o ./m & done;"
      "gprelm update m a.csv -o m; wait");
  EXPECT_EQ(json_number("gprelm info m --json", "rows"), 300);
}

TEST_F(Losses, ControlCharactersAreEscapedExceptInAFileOfPredictions) {
  const std::string name =
      "\xC2\x9B[2J\x1B\x7F\xE2\x80\xAE";  // NOLINT(misc-misleading-bidirectional)
  write_file("t.csv", fmt::format("{0},y\n1,{0}\n2,b\n3,{0}\n4,b\n", name));
  for (const std::string& line :
       {fit + "t.csv --task classification -o n", fit + "t.csv --task classification -o n --json",
        std::string("gprelm info n"), std::string("gprelm score n a.csv"),
        "gprelm info '" + name + "'"}) {
    const Result result = shell(line);
    EXPECT_EQ((result.out + result.err).find_first_of("\x9B\x1B\x7F\xAE"), std::string::npos)
        << line;
    EXPECT_TRUE(contains(result.out + result.err, R"(\u009b[2J\u001b\u007f\u202e)")) << line;
  }
  EXPECT_TRUE(contains(output_of("gprelm predict n t.csv"), name));
}

}  // namespace
}  // namespace gprelm::cli
