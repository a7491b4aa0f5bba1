// Which columns a fit takes, and how they are found again.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using Columns = InFolder;

constexpr const char* table = "id,a,b,w\n7,1,2,0.5\n8,3,4,2\n";

Schema named_schema() {
  return {.inputs = {{.name = "a"}, {.name = "c", .categories = {"1", "red"}}},
          .targets = {{.name = "y"}}};
}

TEST_F(Columns, OptionsTakeNamesOrNumbers) {
  EXPECT_EQ(loaded(table, {.columns = {.ignored = {"id"}, .weight = "w"}}),
            "a > b: 1 > 2 * 0.5; 3 > 4 * 2");
  EXPECT_EQ(loaded(table, {.columns = {.targets = {"3", "A"}, .categorical = {"1"}}}),
            "id{7,8} w > b a: 0 0.5 > 2 1; 1 2 > 4 3");
}

TEST_F(Columns, WrongOptionsAreExplained) {
  EXPECT_TRUE(contains(refusal(table, {.columns = {.targets = {"z"}}}), R"(are "id", "a", "b")"));
  EXPECT_TRUE(contains(refusal(table, {.columns = {.ignored = {"5"}}}), "no such column"));
  EXPECT_TRUE(contains(refusal(table, {.columns = {.targets = {"a"}, .ignored = {"2"}}}),
                       "given to --target and again to --ignore"));
  EXPECT_TRUE(contains(refusal(table, {.columns = {.targets = {"a", "b"}, .categorical = {"b"}}}),
                       "the only --target"));
}

TEST_F(Columns, AnIgnoredColumnIsNotInspected) {
  EXPECT_EQ(loaded("d,a,y\n2024-01-05,1,2\ninf,3,4\n", {.columns = {.ignored = {"d"}}}),
            "a > y: 1 > 2; 3 > 4");
}

TEST_F(Columns, ThousandsOfCategoriesMustBeAskedFor) {
  std::string text = "name,y\n";
  for (int i = 0; i < 1100; ++i) text.append("n").append(std::to_string(i % 1001)).append(",1\n");
  EXPECT_TRUE(contains(refusal(text), "has more than 1000 different texts"));
  EXPECT_EQ(refusal(text, {.columns = {.categorical = {"name"}}}), "no error");
}

/// A table whose row i has the text n<i>, in an input or in the target.
std::string numbered_texts(int rows, bool in_target) {
  std::string text = in_target ? "a,name\n" : "name,a,y\n";
  for (int i = 0; i < rows; ++i) {
    text.append(in_target ? "1,n" : "n")
        .append(std::to_string(i))
        .append(in_target ? "\n" : ",1,2\n");
  }
  return text;
}

TEST_F(Columns, IdentifiersAreLeftOutHoweverManyThereAre) {
  EXPECT_EQ(columns_of(schema_of(numbered_texts(70'000, false))), "a > y");
}

// The ragged line after each table shows that reading stops at the limit.
TEST_F(Columns, CategoriesAndClassesAreLimited) {
  const DataOptions asked{.columns = {.categorical = {"name"}}};
  EXPECT_EQ(schema_of(numbered_texts(65'536, false), asked).inputs[0].categories.size(), 65'536);
  EXPECT_TRUE(contains(refusal(numbered_texts(65'537, false) + "1\n", asked),
                       R"(column 1 "name" has more than 65536 categories)"));
  EXPECT_EQ(schema_of(numbered_texts(8192, true), asked).targets[0].categories.size(), 8192);
  EXPECT_TRUE(
      contains(refusal(numbered_texts(8193, true) + "1\n", asked), "more than 8192 classes"));
}

/// Row i has the text `prefix` and i % levels, and the first row has `first` in its place.
std::string cycling_texts(int rows, int levels, const std::string& prefix,
                          const std::string& first) {
  std::string text = "name,a,y\n" + first + ",1,2\n";
  for (int i = 1; i < rows; ++i) text += prefix + std::to_string(i % levels) + ",1,2\n";
  return text;
}

TEST_F(Columns, AFitByEffectsTakesManyCategoriesUnasked) {
  const auto levels = [](const std::string& text, const DataOptions& options) {
    return schema_of(text, options).inputs[0].categories.size();
  };
  // The first 70,000 rows all differ.
  EXPECT_EQ(levels(cycling_texts(140'000, 70'000, "n", "n0"), {.effects = true}), 70'000);
  EXPECT_EQ(levels(cycling_texts(70'000, 70'000, "", "0"),
                   {.columns = {.categorical = {"name"}}, .effects = true}),
            70'000);
}

TEST_F(Columns, AFitByEffectsStillLeavesOutIdentifiers) {
  for (const int rows : {20'000, 1'000'010}) {
    EXPECT_EQ(columns_of(schema_of(numbered_texts(rows, false), {.effects = true})), "a > y");
  }
}

TEST_F(Columns, AFitByEffectsStillRefusesAWordAmongNumbers) {
  for (const int levels : {50, 2000, 15'000, 30'000}) {
    EXPECT_TRUE(contains(refusal(cycling_texts(30'000, levels, "", "none"),
                                 {.dialect = {.header_line = 1}, .effects = true}),
                         R"("none" is not a number)"));
  }
}

TEST_F(Columns, AFileWithoutRowsAddsNoneToOthers) {
  const std::vector files = {write_file("0.csv", ""), write_file("1.csv", "a,y\n"),
                             write_file("2.csv", "a,y\n1,2\n"), write_file("3.csv", "a,y\n")};
  const TrainingData data = load_training_data(files, {}, no_notes());
  EXPECT_EQ(rows_of(data.files), "1 > 2");
  EXPECT_EQ(rows_of(std::vector{load_for_model("1.csv", {}, data.schema, Use::update, no_notes())}),
            "");
  EXPECT_TRUE(contains(error_of([&] { matched(data.schema, "a\n"); }), "new.csv has no rows"));
}

TEST_F(Columns, SeveralFilesShareNamesAndCategories) {
  std::vector files = {write_file("1.csv", "a,c,y\n1,red,2\n"),
                       write_file("2.csv", "y;c;a\n4;blue;3\n"), write_file("3.csv", "5 red 6\n")};
  const TrainingData data = load_training_data(files, {}, no_notes());
  EXPECT_EQ(columns_of(data.schema), "a c{blue,red} > y");
  EXPECT_EQ(rows_of(data.files), "1 1 > 2; 3 0 > 4; 5 1 > 6");

  files.back() = write_file("4.csv", "a,c,y\nhigh,red,2\n");
  EXPECT_TRUE(contains(error_of([&] { load_training_data(files, {}, no_notes()); }),
                       "4.csv, line 2, column 1"));
}

TEST_F(Columns, AModelFindsItsColumnsByName) {
  const Schema schema = named_schema();
  EXPECT_EQ(matched(schema, "note,C,A\nx,red,2\ny,1.0,3\nz,pink,4\n"), "2 1; 3 0; 4 -1");
  EXPECT_EQ(matched(schema, "y,c,a\n?,red,2\nunknown,red,3\n"), "2 1; 3 1");
  EXPECT_EQ(matched(schema, "y,c,a\n?,red,2\n9,red,3\n", Use::score), "3 1 > 9");
  EXPECT_TRUE(contains(error_of([&] { matched(schema, "a,b\n1,2\n"); }), R"(no column "c")"));
  EXPECT_TRUE(
      contains(error_of([&] { matched(schema, "a,c\n1,1\n", Use::score); }), R"(no column "y")"));
}

TEST_F(Columns, AnUpdateRefusesAClassThatTheModelLacks) {
  const Schema schema{.inputs = {{.name = "a"}},
                      .targets = {{.name = "y", .categories = {"ash", "oak"}}}};
  const char* text = "a,y\n1,oak\n2,elm\n";
  EXPECT_EQ(matched(schema, text, Use::score), "1 > 1; 2 > -1");
  EXPECT_TRUE(contains(error_of([&] { matched(schema, text, Use::update); }),
                       R"(line 3, column 2 "y": "elm" is a class that the model lacks)"));
}

TEST_F(Columns, AModelFindsItsColumnsByPosition) {
  const Schema schema = named_schema();
  EXPECT_EQ(matched(schema, "2,red\n"), "2 1");
  EXPECT_EQ(matched(schema, "2,\n"), "2 nan");
  EXPECT_EQ(matched(schema, "2,red,9\n"), "2 1");
  EXPECT_EQ(matched(schema, "2,red,9\n", Use::score), "2 1 > 9");
  EXPECT_EQ(matched(schema, "9,2,red\n", Use::score, {.targets = {"1"}}), "2 1 > 9");
  EXPECT_TRUE(contains(error_of([&] { matched(schema, "1,2,3,4\n"); }),
                       "has 4 columns, but the model takes 2 inputs"));
}

TEST_F(Columns, AFitWithoutAHeaderRemembersWhereItsColumnsWere) {
  const std::vector files = {write_file("t.csv", "101,9,1,2\n102,8,3,4\n")};
  const Schema schema =
      load_training_data(files, {.columns = {.targets = {"2"}, .ignored = {"1"}}}, no_notes())
          .schema;
  EXPECT_EQ(matched(schema, "103,7,5,6\n", Use::score), "5 6 > 7");
  EXPECT_EQ(matched(schema, "103,5,6\n"), "5 6");
  EXPECT_EQ(matched(schema, "5,6\n"), "5 6");
  EXPECT_EQ(matched(schema, "p,q\n5,6\n"), "5 6");
}

}  // namespace
}  // namespace gprelm::cli
