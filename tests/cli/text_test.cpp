// Text tables as people save them.
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using namespace std::string_literals;

using TextTable = InFolder;

constexpr const char* clean_rows = "1.5 1 > -2; 2.25 0 > 30; 4 1 > 0.5";

TEST_F(TextTable, OrdinaryVariantsGiveTheCleanResult) {
  for (const char* text : {
           "a,c,y\n1.5,red,-2\n2.25,blue,30\n4,red,0.5\n",
           "a,c,y\r\n1.5,red,-2\r\n2.25,blue,30\r\n4,red,0.5",
           "a,c,y\r1.5,red,-2\r2.25,blue,30\r4,red,0.5\r",
           "\357\273\277a,c,y\n1.5,red,-2\n2.25,blue,30\n4,red,0.5\n",
           "a;c;y\n1.5;red;-2\n2.25;blue;30\n4;red;0.5\n",
           "a;c;y\n1,5;red;-2\n2,25;blue;30\n4;red;0,5\n",
           "a,c,y\n\"1,5\",red,-2\n\"2,25\",blue,30\n4,red,\"0,5\"\n",
           "a\tc\ty\n1.5\tred\t-2\n2.25\tblue\t30\n4\tred\t0.5\n",
           "a|c|y\n1.5|red|-2\n2.25|blue|30\n4|red|0.5\n",
           "  a     c   y\n  1.5   red -2 \n  2.25\tblue 30\n  4 \t red 0.5\n",
           "a c y\n1,5 red -2\n2,25 blue 30\n4 red 0,5\n",
           "\"a\",\"c\",\"y\"\n\"1.5\",\"red\",\"-2\"\n\"2.25\",\"blue\",\"30\"\n4,red,0.5\n",
           "a , c , y \n 1.5, red, -2\n2.25 , blue , 30\n4,red ,0.5\n",
           "\na,c,y\n1.5,red,-2\n\n,,\n2.25,blue,30\n   \n4,red,0.5\n,,\n\n",
           "a,c,y,\n1.5,red,-2,\n2.25,blue,30,\n4,red,0.5,\n",
           "a,c,y\n1.5,red,-2,\n2.25,blue,30,\n4,red,0.5,\n",
           ",a,c,y\n,1.5,red,-2\n,2.25,blue,30\n,4,red,0.5\n",
           "a,c,y\n15e-1,red,-2.\n+2.25,blue,3E1\n4.000,red,.5\n",
           "Results, March\n\na,c,y\n1.5,red,-2\n2.25,blue,30\n4,red,0.5\n",
           "Results,,\nRows,3,\na,c,y\n1.5,red,-2\n2.25,blue,30\n4,red,0.5\n",
           "sep=;\na;c;y\n1.5;red;-2\n2.25;blue;30\n4;red;0.5\n",
           "The results of the trial\na c y\n1.5 red -2\n2.25 blue 30\n4 red 0.5\n",
           "# made by hand\n# a c y\n1.5 red -2\n2.25 blue 30\n4 red 0.5\n",
           "# a,c,y\n1.5,red,-2\n2.25,blue,30\n4,red,0.5\n",
           ",a,c,y\n0,1.5,red,-2\n1,2.25,blue,30\n2,4,red,0.5\n",
           "\"a\" \"c\" \"y\"\n\"1\" 1.5 red -2\n\"2\" 2.25 blue 30\n\"3\" 4 red 0.5\n",
           "id,a,c,y\nann,1.5,red,-2\nbob,2.25,blue,30\ncat,4,red,0.5\n",
           "a,none,c,y\n1.5,,red,-2\n2.25,,blue,30\n4,,red,0.5\n",
           "a,c,y\n1.5,red,-2\n7,pink,\nsum,red,NA\n2.25,blue,30\n4,red,0.5\n",
       }) {
    SCOPED_TRACE(text);
    ASSERT_EQ(refusal(text), "no error");
    EXPECT_EQ(loaded(text), "a c{blue,red} > y: "s + clean_rows);
  }
}

TEST_F(TextTable, ColumnsWithoutAHeaderAreNamedByNumber) {
  for (const char* text :
       {"1.5,red,-2\n2.25,blue,30\n4,red,0.5\n", "1,5;red;-2\n2,25;blue;30\n4;red;0,5\n",
        "# from a trial run\n1.5 red -2\n2.25 blue 30\n4 red 0.5\n"}) {
    EXPECT_EQ(loaded(text), "column1 column2{blue,red} > column3: "s + clean_rows) << text;
  }
  EXPECT_EQ(loaded("1,5;2,5\n3,5;4,5\n"), "column1 > column2: 1.5 > 2.5; 3.5 > 4.5");
  EXPECT_EQ(loaded("red,,1\nred,2,3\n"), "column1{red} column2 > column3: 0 nan > 1; 0 2 > 3");
}

TEST_F(TextTable, AHeaderOverTextAloneIsKnownByNotRecurring) {
  EXPECT_EQ(loaded("c,y\nu,p\nu,q\nv,p\n"), "c{u,v} > y{p,q}: 0 > 0; 0 > 1; 1 > 0");
  EXPECT_EQ(loaded("u,p\nu,q\nv,p\n"), "column1{u,v} > column2{p,q}: 0 > 0; 0 > 1; 1 > 0");
}

TEST_F(TextTable, EveryMarkOfAMissingValueBecomesNaN) {
  EXPECT_EQ(loaded("a,c,y\n1,u,1\n,u,2\n?,?,3\nNA,u,4\nNaN,,5\n<null>,u,6\n"),
            "a c{u} > y: 1 0 > 1; nan 0 > 2; nan nan > 3; nan 0 > 4; nan nan > 5; nan 0 > 6");
}

TEST_F(TextTable, LabelsKeepTheirSpellingAndSortAsNumbers) {
  EXPECT_EQ(loaded("a,y\n1,10\n2,+1\n3,-1\n4,007\n", {.task = Task::classification}),
            "a > y{-1,+1,007,10}: 1 > 3; 2 > 1; 3 > 0; 4 > 2");
  EXPECT_EQ(
      loaded("a,y\n1,\"5\"\" x, y\"\n2,5\" pipe\n3,5\" pipe\n", {.task = Task::classification}),
      "a > y{5\" pipe,5\" x, y}: 1 > 1; 2 > 0; 3 > 0");
}

TEST_F(TextTable, FaultsAreNamedWithTheirPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,b,y\n1,2,3\n4,oops,6\n7,8,9\n", R"(t.csv, line 3, column 2 "b": "oops" is not a number)"},
      {"a,b,y\n1,-,3\n4,-,6\n7,8,9\n", R"(line 2, column 2 "b": "-" is not a number)"},
      {"a,y\r\n1,2\r\n\r\n-inf,3\r\n", R"(line 4, column 1 "a": "-inf" is infinite)"},
      {"a,y\n1,2\n3,1e999\n", R"(line 3, column 2 "y": "1e999" is infinite)"},
      {"a,y\n1,2\n-1e308,3\n", R"(line 3, column 1 "a": "-1e308" is beyond the limit)"},
      {"c,y\n\"u\nv\",1\nu,2\nu,x\nu,3\nu,4\n", "line 5, column 2"},
      {"a,b,y\n1,2,3\n4,5\n7,8,9\n", "line 3: 2 fields where the table has 3, so column 3"},
      {"a,b,y\n1,2,3\n4,5,6,7\n7,8,9\n", "line 3: 4 fields where the table has 3"},
      {"1,2\n3,4,5\n6,7,8\n", "line 1: 2 fields where the table has 3"},
      {"a,b,y\n1,2\n3,4\n5,6\n", "line 2: 2 fields where the table has 3"},
      {"a,y\n1,2\n3,4\n5,\"6\n7,8\n", "line 4: a quote is never closed"},
      {"a,y\n1.5 kg,1\n2 kg,2\n1.5 kg,3\n", R"("1.5 kg" is not a number)"},
      {"a,y\n$15,1\n$20,2\n$25,3\n", R"("$15" is not a number)"},
      {"a,a,y\n1,2,3\n", R"(columns 1 and 2 are both named "a")"},
      {"a,y\n1,u\n2,v\n3,w\n", "different text in every row; choose another with --target"},
      {"a,y\n1,\n2,\n", "no row has a value for the target"},
      {"a,y\n", "t.csv has no rows"},
      {std::string(70'000, '\n') + "a,y\n1,2\n", "no row of data above line 65537"},
      {"", "t.csv has no rows"},
      {"PK\3\4", ".xlsx"},
  };
  for (const auto& [text, message] : cases) EXPECT_TRUE(contains(refusal(text), message));
}

TEST_F(TextTable, AnAmbiguousCommaAsksForTheDecimalMark) {
  const char* text = "a;y\n1,234;1\n5,678;2\n";
  EXPECT_TRUE(contains(refusal(text), R"(line 2, column 1 "a": "1,234" needs --decimal)"));
  EXPECT_EQ(loaded(text, {{.decimal = '.'}}), "a > y: 1234 > 1; 5678 > 2");
  EXPECT_EQ(loaded(text, {{.decimal = ','}}), "a > y: 1.234 > 1; 5.678 > 2");

  const char* grouped = "a;y\n1.234,5;1\n2,5;2\n";
  EXPECT_TRUE(contains(refusal(grouped), "--decimal"));
  EXPECT_EQ(loaded(grouped, {{.decimal = ','}}), "a > y: 1234.5 > 1; 2.5 > 2");
  EXPECT_TRUE(contains(refusal("a;y\n1.5;1\n", {{.decimal = ','}}), "decimal mark"));
}

TEST_F(TextTable, AnAmbiguousFirstLineAsksForTheHeader) {
  const char* years = "2019,2020,y\n1,2,3\n4,5,6\n";
  EXPECT_TRUE(contains(refusal(years), "give --header 1 or --header none"));
  EXPECT_EQ(loaded(years, {{.header_line = 1}}), "2019 2020 > y: 1 2 > 3; 4 5 > 6");
  EXPECT_EQ(loaded("p,q\r\n\r\na,y\r\n1,2\r\n", {{.header_line = 3}}), "a > y: 1 > 2");

  std::string counted = "0,1,2\n";
  std::string labelled = "400,402,kind\n";
  for (int i = 0; i < 50; ++i) {
    counted += "1.5,2,3\n";
    labelled += i % 2 == 0 ? "1,2,oak\n" : "3,4,ash\n";
  }
  EXPECT_TRUE(contains(refusal(counted), "--header 1"));
  EXPECT_TRUE(contains(refusal(labelled), "--header 1"));
  EXPECT_TRUE(contains(loaded(counted, {{.header_line = 0}}), ": 0 1 > 2; 1.5 2 > 3"));
}

TEST_F(TextTable, OtherEncodingsMustBeNamed) {
  const char* latin = "c,y\ncaf\xE9,1\ncaf\xE9,2\n";
  EXPECT_TRUE(contains(refusal(latin), "line 2"));
  EXPECT_TRUE(contains(refusal(latin), "--encoding"));
  EXPECT_EQ(loaded(latin, {{.encoding = "LATIN1"}}), "c{café} > y: 0 > 1; 0 > 2");

  const std::string wide = "\377\376a\0,\0y\0\n\0001\0,\0002\0"s;
  EXPECT_TRUE(contains(refusal(wide), "--encoding UTF-16"));
  EXPECT_EQ(loaded(wide, {{.encoding = "UTF-16"}}), "a > y: 1 > 2");
}

TEST_F(TextTable, RowsBeyondTheSampleAreReadAndChecked) {
  constexpr int rows = 30'000;
  std::string text = "a,late,y\r\n";
  std::string expected = "a late > y: ";
  for (int i = 0; i < rows; ++i) {
    const std::string number = std::to_string(i);
    text.append(number).append(",,\"").append(number).append("\"\r\n");
    expected.append(number).append(" nan > ").append(number).append("; ");
  }
  EXPECT_TRUE(loaded(text + "1,2,3\r\n") == expected + "1 2 > 3");
  EXPECT_TRUE(contains(refusal(text + "one,2,3\r\n"), "line 30002, column 1"));
}

TEST_F(TextTable, ColumnsAreLimited) {
  std::string line = "7";
  for (int i = 1; i < 131'072; ++i) line += ",1";
  const auto data =
      load_training_data(std::vector{write_file("t.csv", line + ",\n")}, {}, no_notes());
  EXPECT_EQ(data.schema.inputs.size(), 131'071);
  EXPECT_TRUE(rows_of(data.files).ends_with(" 1 1 > 1"));
  const std::string twice = line + line;
  for (const std::string& text : {line + ",1\n", twice, "a,y\n1,2\n3,4\n" + twice}) {
    EXPECT_TRUE(contains(refusal(text), "has more than 131072 columns"));
  }
}

TEST_F(TextTable, AnEndlessLineIsRefused) {
  for (const std::string start : {"", "a,y\n1,\"", "@relation r\n"}) {
    write_file("start", start);
    const Result result = shell("{ cat start; tr '\\0' x </dev/zero; } | gprelm fit - -o m");
    EXPECT_TRUE(contains(result.err, "a row is longer than 64 MiB")) << start;
  }
}

TEST_F(TextTable, ACharacterMayLieAcrossTwoBlocks) {
  std::string text = "c,y\n";
  for (int i = 0; i < 30'000; ++i) text += i % 2 == 0 ? "日本語,1\n" : "中文,2\n";
  write_file("plain", text);
  const std::string expected = loaded(text);
  for (const std::string encoding : {"UTF-16", "SHIFT_JIS"}) {
    const std::string bytes = output_of("iconv -f UTF-8 -t " + encoding + " plain");
    EXPECT_TRUE(loaded(bytes, {{.encoding = encoding}}) == expected) << encoding;
  }
}

TEST_F(TextTable, GzipIsUnpackedAndChecked) {
  write_file("plain", "a,y\n1,2\n3,4\n");
  const std::string packed = output_of("gzip -c plain");
  EXPECT_EQ(loaded(packed), "a > y: 1 > 2; 3 > 4");
  EXPECT_EQ(loaded(packed + output_of("echo 5,6 | gzip")), "a > y: 1 > 2; 3 > 4; 5 > 6");
  EXPECT_TRUE(contains(refusal(packed + "5,6\n"), "damaged"));
  EXPECT_TRUE(contains(refusal(packed.substr(0, packed.size() - 6)), "cut short"));
}

}  // namespace
}  // namespace gprelm::cli
