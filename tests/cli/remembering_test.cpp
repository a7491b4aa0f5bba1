// A model remembers how its table was read.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using namespace std::string_literals;

using Remembering = InFolder;

TEST_F(Remembering, TheDecimalMarkUnlessATableShowsAnother) {
  const Schema grouped = schema_of("a;y\n1.250;1,5\n900;2\n", {{.decimal = ','}});
  EXPECT_EQ(matched(grouped, "a;y\n1.250;\n"), "1250");
  EXPECT_EQ(matched(grouped, "a\n1,5\n2,5\n"), "1.5; 2.5");
  EXPECT_EQ(matched(grouped, "1,5\n2,5\n"), "1.5; 2.5");
  EXPECT_EQ(matched(grouped, "a;y\n1.25;\n"), "1.25");
  EXPECT_EQ(matched(grouped, "a,y\n1.250,\n"), "1.25");
  EXPECT_EQ(matched(grouped, "a\tz\n1.250\t1\n"), "1.25");
  EXPECT_EQ(matched_with(grouped, "a;y\n1.250;\n", {.decimal = '.'}), "1.25");
  EXPECT_EQ(matched(schema_of("a;y\n1,5;1\n"), "a;y\n1,250;\n"), "1.25");
}

TEST_F(Remembering, TheDelimiterAndTheMarks) {
  const Schema schema =
      schema_of("a~b~y\n1~2~3\n4~-9~6\n", {{.delimiter = '~', .missing = {"-9"}}});
  EXPECT_EQ(matched(schema, "b~a\n-9~7\n"), "7 nan");
  EXPECT_EQ(matched(schema, "7~8\n"), "7 8");
  EXPECT_EQ(matched(schema, "a,b\n7,8\n"), "7 8");
  EXPECT_EQ(matched_with(schema, "a~b\n-9~x\n", {.missing = {"x"}}), "-9 nan");
}

TEST_F(Remembering, TheEncodingUnlessATableIsUtf8) {
  const Schema latin = schema_of("c,y\ncaf\xE9,1\ncaf\xE9,2\n", {{.encoding = "LATIN1"}});
  EXPECT_EQ(matched(latin, "c\ncaf\xE9\n"), "0");
  EXPECT_EQ(matched(latin, "c\ncafé\n"), "0");
  const std::string wide = "\377\376a\0,\0y\0\n\0001\0,\0002\0"s;
  const Schema schema = schema_of(wide, {{.encoding = "UTF-16"}});
  EXPECT_EQ(matched(schema, wide), "1");
  EXPECT_EQ(matched(schema, "a\n5\n"), "5");
}

TEST_F(Remembering, TheWeightColumn) {
  const DataOptions options{.columns = {.weight = "w"}};
  const Schema schema = schema_of("a,w,y\n1,2,3\n", options);
  EXPECT_EQ(matched(schema, "y,w,a\n4,5,6\n", Use::update), "6 > 4 * 5");
  EXPECT_EQ(matched(schema, "y,w,a\n4,5,6\n", Use::score), "6 > 4 * 5");
  EXPECT_EQ(matched(schema, "y,w,a\n4,5,6\n", Use::score, {.ignored = {"w"}}), "6 > 4");
  EXPECT_EQ(matched(schema, "y,w,v,a\n4,5,7,6\n", Use::score, {.weight = "v"}), "6 > 4 * 7");

  const Schema bare = schema_of("1,2,3\n", {.columns = {.weight = "3"}});
  EXPECT_EQ(matched(bare, "4,5,6\n", Use::update), "4 > 5 * 6");
  EXPECT_EQ(matched(bare, "4,5\n", Use::update), "4 > 5");
}

TEST_F(Remembering, ThroughUpdatesMergesAndExports) {
  std::string text = "a;site;w;y\n";
  for (int row = 1; row < 60; ++row)
    text += std::to_string(row) + ".000;s" + std::to_string(row / 3) + ";2;" + std::to_string(row) +
            ",5\n";
  write_file("t.csv", text);
  output_of(
      "gprelm fit t.csv --decimal comma --weight-column w --group site --layer random --hidden 9 "
      "-o m");
  const Result result = shell("gprelm update m t.csv -o m");
  EXPECT_TRUE(contains(result.err, R"(took column 2 "site" for the groups)"));
  output_of(
      "gprelm fit --like m t.csv -o part && gprelm merge part m -o all && gprelm export all -o "
      "small");
  write_file("new.csv", "a;y\n30.000;30,5\n");
  EXPECT_NEAR(Csv(output_of("gprelm predict small new.csv")).numbers("prediction").at(0), 30.5, 1);
  EXPECT_TRUE(contains(shell("gprelm update m new.csv -o n").err,
                       "warning: new.csv: the fit took its weights from \"w\""));
}

}  // namespace
}  // namespace gprelm::cli
