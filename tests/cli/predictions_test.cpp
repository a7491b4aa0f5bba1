// What predict writes, and when.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using Predictions = InFolder;
using Streaming = InFolder;

TEST_F(Predictions, AModelWithoutAVarianceLeavesOutWhatNeedsOne) {
  write_file("t.csv", "a,t,u,c\n1,2,3,p\n2,4,1,q\n3,5,2,p\n");
  const std::string fit = "gprelm fit t.csv -o m --method elm --sigma 0 --range -3,3 ";
  const std::string classes = output_of(fit + "&& gprelm predict m t.csv");
  EXPECT_EQ(first_line(classes), "prediction,p_p,p_q");
  EXPECT_EQ(Csv(classes).text("prediction"), (std::vector<std::string>{"p", "q", "p"}));
  const std::string two = output_of(fit + "--target t --target u && gprelm predict m t.csv");
  EXPECT_EQ(first_line(two), "t_prediction,u_prediction");
  EXPECT_LT(rms_difference(Csv(two).numbers("u_prediction"), {3, 1, 2}), 1e-6);
}

TEST_F(Predictions, NoLabelBecomesAFormula) {
  // As the table has it, and as it comes out.
  const std::vector<std::pair<std::string, std::string>> labels = {
      {"-inf", "'-inf"},       {"@x", "'@x"},
      {"+A1", "'+A1"},         {"-1+2", "'-1+2"},
      {"\" =x\"", "\"' =x\""}, {"\"\n=x\"", "\"'\n=x\""},
      {"a;=x", "\"a;=x\""},    {"+1", "+1"},
      {"-2.5", "-2.5"},        {R"("""\")", R"("""\")"}};
  std::string text = "c,y\n";
  for (std::size_t i = 0; i < 3 * labels.size(); ++i) {
    text.append(std::to_string(i / 3)).append(",").append(labels[i / 3].first).append("\n");
  }
  write_file("t.csv", text);
  const std::string json = output_of(
      "gprelm fit t.csv -o m --layer random --categorical c --task classification --json");
  for (const char* label : {R"("-inf")", R"("+1")", R"("\n=x")", R"("\"\\")"}) {
    EXPECT_TRUE(contains(json, label));
  }
  const std::string predicted = output_of("gprelm predict m t.csv");
  for (const auto& [given, written] : labels)
    EXPECT_TRUE(contains(predicted, '\n' + written + ','));
}

TEST_F(Streaming, PredictionsComeOutBeforeTheInputEnds) {
  output_of("gprelm generate friedman --rows 50 -o d.csv && gprelm fit d.csv -o m --layer random");
  output_of("gprelm generate friedman --rows 2 -o two.npy && head -n 3 d.csv >two.csv");
  output_of(
      "head -n 2 two.csv | gzip >two.gz; wc -c <two.gz >first; tail -n 1 two.csv | gzip >>two.gz");
  write_file("bare", "1 2 3 4 5\n5 4 3 2 1\n");
  write_file("sparse", "0 1:1 5:1\n0 1:2 5:2\n");
  std::string arff;
  for (const char c : std::string("12345")) arff += std::string("@attribute x") + c + " real\n";
  write_file("arff", arff + "@data\n1,2,3,4,5\n5,4,3,2,1\n");

  for (const auto& [file, first_part] : {std::pair{"two.csv", "head -n 2 two.csv | wc -c"},
                                         {"two.gz", "cat first"},
                                         {"two.npy", "echo 180"},
                                         {"bare", "echo 13"},
                                         {"sparse", "echo 10"},
                                         {"arff", "head -n 7 arff | wc -c"}}) {
    SCOPED_TRACE(file);
    // The rest of the input is sent only after the first row's prediction has come out.
    const Csv streamed(
        output_of(std::string("f=") + file + "; n=$(" + first_part + "); : >p; " +
                  "{ head -c $n $f; for i in $(seq 2000); do [ -s p ] && break; sleep 0.01; done; "
                  "[ -s p ] && tail -c +$((n + 1)) $f; } | gprelm predict m - >>p && cat p"));
    const Csv whole(output_of(std::string("gprelm predict m ") + file));
    ASSERT_EQ(streamed.numbers("prediction").size(), 2);
    EXPECT_LT(rms_difference(streamed.numbers("prediction"), whole.numbers("prediction")), 1e-6);
  }
}

TEST_F(Streaming, APauseAmongTheTitlesChangesNothing) {
  write_file("t.csv", "a,y\n1,2\n2,3\n3,5\n");
  const Csv whole(output_of("gprelm fit t.csv -o m --layer random && gprelm predict m t.csv"));
  const Csv paused(
      output_of("{ echo Results; echo Second trial; sleep 0.3; printf 'a,y\\n1'; sleep 0.3; "
                "printf ',2\\n2,3\\n3,5\\n'; } | gprelm predict m -"));
  EXPECT_LT(rms_difference(paused.numbers("prediction"), whole.numbers("prediction")), 1e-6);
}

TEST_F(Streaming, TheSizeOfAChunkChangesNoFit) {
  output_of(
      "gprelm generate friedman --rows 30000 -o d.csv; gprelm generate friedman --rows 30000 -o "
      "d.npy");
  const auto rmse = [](const std::string& fitting, const std::string& scoring) {
    return json_number(
        fitting + " -o m --layer random --hidden 20 --sigma 0.01 && " + scoring + " --json",
        "rmse");
  };
  const double whole = rmse("gprelm fit d.npy", "gprelm score m d.npy");
  EXPECT_NEAR(rmse("gprelm fit d.npy --memory 4M", "gprelm score m d.csv --memory 4M"), whole,
              1e-9);
  EXPECT_NEAR(rmse("cat d.csv | TMPDIR=. gprelm fit - --memory 4M", "cat d.npy | gprelm score m -"),
              whole, 1e-9);
  EXPECT_EQ(listing(), "d.csv d.npy m");
}

}  // namespace
}  // namespace gprelm::cli
