// ARFF, KEEL and LIBSVM files.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using namespace std::string_literals;

using Arff = InFolder;
using Libsvm = InFolder;
using Cases = std::vector<std::pair<std::string, std::string>>;

const std::string declarations =
    "@relation r\n@attribute a real\n@attribute c {red, blue}\n@attribute y numeric\n@data\n";

TEST_F(Arff, EverySpellingGivesTheRowsOfTheCsv) {
  const std::string expected = loaded("a,c,y\n1.5,red,0\n0,blue,3\n,red,4\n");
  for (const std::string& text : {
           declarations + "1.5,red,0\n0,blue,3\n?,red,4\n",
           declarations + "1.5, 'red' ,0,\r\n\r\n% two\r\n0,\"blue\",3 % three, four\r\n?,red,4",
           declarations + "1.5 red 0\r0\t'blue'\t3\r? red 4\r",
           declarations + "{0 1.5}\n{1 blue, 2 3}\n{ 0 ?,1 'red',2 4 }\n",
           std::string(70'000, '%') + "\n\n" + declarations + "1.5,red,0\n{1 blue,2 3}\n?,red,4\n",
           "\357\273\277% note\n@RELATION 'a b'\n  @Attribute\t'a'\tREAL % m\n@attribute \"c\" "
           "string\n"
           "@attribute y integer\n\n@DATA\n1.5,red,0\n0,blue,3\n?,red,4\n"s,
           "@relation r\n@attribute a real[0.0,1.5]\n@attribute y integer [0, 4]\n"
           "@attribute c{green,blue,red}\n@attribute n real\n@inputs a, c\n@outputs y\n@data\n"
           "1.5, 0, red, 1\n0, 3, blue, 2\n<null>, 4, red, 3\n"s,
           "@relation r\n@attribute y real\n@attribute a real\n@attribute c {red,blue}\n"
           "@inputs a,c\n@data\n0,1.5,red\n3,0,blue\n4,?,red\n"s,
       }) {
    SCOPED_TRACE(text.substr(0, 300));
    ASSERT_EQ(refusal(text), "no error");
    EXPECT_EQ(loaded(text), expected);
  }
}

TEST_F(Arff, DeclaredValuesAreCategoriesWhateverTheySpell) {
  const std::string text =
      "@relation r\n@attribute 'it\\'s' {NA,'?','a, b',50%}\n@attribute y {4,2}\n@data\n"
      "NA,2\n'?',4\n?,4\n'a, b',2\n50%,2\nNA,?\nNA,4\n";
  EXPECT_EQ(loaded(text),
            "it's{50%,?,NA,a, b} > y{2,4}: 2 > 0; 1 > 1; nan > 1; 3 > 0; 0 > 0; 2 > 1");
  EXPECT_TRUE(loaded(text, {.task = Task::regression}).ends_with("0 > 2; 2 > 4"));
}

TEST_F(Arff, OptionsOverruleTheDeclaredTargets) {
  const char* text =
      "@relation r\n@attribute a real\n@attribute b real\n@attribute t real\n@attribute u real\n"
      "@inputs a, b\n@outputs t, u\n@data\n1,2,3,4\n";
  EXPECT_EQ(loaded(text), "a b > t u: 1 2 > 3 4");
  EXPECT_EQ(loaded(text, {.columns = {.targets = {"u"}}}), "a b > u: 1 2 > 4");
  EXPECT_EQ(loaded(text, {.columns = {.ignored = {"1", "u"}}}), "b > t: 2 > 3");
  EXPECT_EQ(matched(schema_of("u,a,t\n1,2,3\n"), text, Use::score), "4 1 > 3");
}

TEST_F(Arff, FaultsAreNamedWithTheirPlace) {
  std::string wide;
  for (int i = 0; i <= 131'072; ++i) wide += "@attribute a real\n";
  const Cases cases = {
      {declarations + "1,red,2\n1,red\n", "t.csv, line 7: 2 values where 3 attributes"},
      {declarations + "1,re,2\n", R"(line 6, column 2 "c": "re" is not among the values)"},
      {declarations + "one,red,2\n", R"(line 6, column 1 "a": "one" is not a number)"},
      {declarations + "1,'red,2\n", "line 6: a quote is never closed"},
      {declarations + "1,red,2,{5}\n", "--weight-column"},
      {declarations + "{0 1}, {5}\n", "--weight-column"},
      {declarations + "{0 1, 3 2}\n", R"("3" is not the next index)"},
      {declarations + "{0 1, 0 2}\n", R"("0" is not the next index)"},
      {declarations + "{0 1\n", "a { is never closed"},
      {declarations + "% none\n", "t.csv has no rows"},
      {"@relation r\n@attribute a real\n", "ends before its @data"},
      {"@relation r\n@data\n1\n", "no @attribute"},
      {"My data\n" + declarations, R"(line 1: "My data" is not @relation)"},
      {"@attribute petal width real\n", R"(line 1: the type of "petal" is "width")"},
      {"@attribute a real\n@outputs z\n", R"(line 2: there is no @attribute "z")"},
      {"@attribute d date 'yyyy'\n@attribute y real\n@data\n2020,1\n", "--ignore 1"},
      {"@attribute caf\xE9 real\n", "--encoding"},
      {wide, "more than 131072 columns"},
  };
  for (const auto& [text, message] : cases) EXPECT_TRUE(contains(refusal(text), message));
}

TEST_F(Libsvm, WhatIsLeftOutIsZero) {
  for (const char* text : {
           "+1 1:0.5 3:2\n-1 2:1e-1\n7\n",
           "# made by hand\r\n1\t1:.5   3:2 \r\n\r\n-1 2:0.1 # a:b\r\n7 ",
           "1 qid:4 3:2 1:0.5\n-1 qid:4 2:0.1 3:0\n7 qid:5\n",
       }) {
    EXPECT_EQ(loaded(text),
              "feature1 feature2 feature3 > label: 0.5 0 2 > 1; 0 0.1 0 > -1; 0 0 0 > 7");
  }
  EXPECT_EQ(loaded("+1 0:3\n-1 1:nan\n", {.task = Task::classification}),
            "feature0 feature1 > label{-1,+1}: 3 0 > 1; 0 nan > 0");
}

TEST_F(Libsvm, TheLastRowMayHoldTheLargestIndex) {
  std::string text;
  for (int i = 0; i < 200'000; ++i) text += "1 1:2\n";
  const auto data =
      load_training_data(std::vector{write_file("t", text + "5 3:4")}, {}, no_notes());
  EXPECT_TRUE(rows_of(data.files, 50'000).ends_with("2 0 0 > 1; 0 0 4 > 5"));
}

TEST_F(Libsvm, AnIndexMeansTheSameInEveryFile) {
  const Schema schema = schema_of("1 0:1 2:1\n2 1:1\n");
  EXPECT_EQ(matched(schema, "5 1:7\n", Use::score), "0 7 0 > 5");
  EXPECT_EQ(matched(schema, "2:8 9:1\n"), "0 0 8");
  EXPECT_EQ(matched(schema, "1,2,3\n"), "1 2 3");

  // Only the whole of a fit shows its indices.
  const std::vector files = {write_file("1", "5 2:1\n"), write_file("2", "6 0:2 3:4\n")};
  const TrainingData data = load_training_data(files, {}, no_notes());
  EXPECT_EQ(columns_of(data.schema), "feature0 feature1 feature2 feature3 > label");
  EXPECT_EQ(rows_of(data.files), "0 0 1 0 > 5; 2 0 0 4 > 6");
}

TEST_F(Libsvm, IndicesStandForTheInputsOfOtherFormats) {
  for (const char* first : {"a,b,y\n1,2,3\n", "1,2,3\n"}) {
    const Schema schema = schema_of(first);
    EXPECT_EQ(matched(schema, "5 2:7\n", Use::score), "0 7 > 5");
    EXPECT_EQ(matched(schema, "5 1:7\n"), "7 0");
    EXPECT_TRUE(contains(error_of([&] { matched(schema, "5 1:7\n6 0:8\n"); }), "--first-index 0"));
    EXPECT_EQ(matched_with(schema, "5 1:7\n", {.first_index = 0}), "0 7");
    EXPECT_TRUE(contains(error_of([&] { matched(schema, "5 3:7\n"); }), "beyond the inputs"));
    const std::vector files = {"t.csv"s, write_file("more", "5 2:7\n")};
    EXPECT_EQ(rows_of(load_training_data(files, {}, no_notes()).files), "1 2 > 3; 0 7 > 5");
  }
}

TEST_F(Libsvm, FaultsAreNamedWithTheirPlace) {
  const Cases cases = {
      {"3 1:x", R"(line 3, column 2 "feature1": "x" is not a number)"},
      {"x 1:1", R"(line 3, column 1 "label": "x" is not a number)"},
      {"3 1:inf", "is infinite"},
      {"3 1:", R"(line 3: "1:" is not index:value)"},
      {"3 -1:2", R"("-1:2" is not index:value)"},
      {"3 1:1 1:2", R"("1:2" repeats an index)"},
      {"3 4000000000:1", "line 3 has more than 131072 columns"},
  };
  for (const auto& [row, message] : cases) {
    EXPECT_TRUE(contains(refusal("1 1:1\n2 1:2\n" + row), message));
  }
}

}  // namespace
}  // namespace gprelm::cli
