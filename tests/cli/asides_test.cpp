// Lines that are not rows, quotes that are not closed, and parsing on several threads.
#include <fmt/format.h>

#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using Lines = InFolder;

const std::string rows = "1,u,2\n3,v,4\n5,u,6\n";
constexpr const char* clean = "a c{u,v} > y: 1 0 > 2; 3 1 > 4; 5 0 > 6";

TEST_F(Lines, UnitsAreSkippedAndNamed) {
  for (const std::string units : {"m,,K", "[m/s2],-,1/s", "-,---,-", "s,1,kg", "m,,K\n--,--,--"}) {
    const std::string text = fmt::format("a,c,y\n{}\n{}", units, rows);
    EXPECT_EQ(loaded(text), clean) << units;
    EXPECT_TRUE(contains(notes_of(text), "skipped line 2"));
  }
  for (const std::string faulty : {"m,u,K", "m,,7", "$1,w,$2"})
    EXPECT_TRUE(contains(refusal(fmt::format("a,c,y\n{}\n{}", faulty, rows)), "line 2")) << faulty;
}

TEST_F(Lines, FootersAndCommentsAreSkippedAndNamed) {
  for (const std::string footer : {"# done in 3 s", "(3 rows affected)", "Source: a survey,,",
                                   "Total,,12", "\x1a", "END", "Made by hand\n\nPage 1 of 1"}) {
    const std::string text = fmt::format("a,c,y\n{}{}\n", rows, footer);
    EXPECT_EQ(loaded(text), clean) << footer;
    EXPECT_TRUE(contains(notes_of(text), "line 5")) << footer;
  }
  EXPECT_EQ(loaded("a c y\n1 u 2\n3 v 4\n# again\n5 u 6\n(3 rows affected)\n"), clean);
  EXPECT_EQ(loaded("c,y\nu,1\nu,2\nTotal,3\n"), "c{u} > y: 0 > 1; 0 > 2");
  EXPECT_EQ(loaded("c,y\nsum,1\nu,2\nsum,3\n"), "c{sum,u} > y: 0 > 1; 1 > 2; 0 > 3");
  EXPECT_EQ(loaded("c,y\n#a,1\n#b,2\n#a,3\n"), "c{#a,#b} > y: 0 > 1; 1 > 2; 0 > 3");
}

TEST_F(Lines, ARowThatStartsLikeAnAsideIsARow) {
  EXPECT_EQ(loaded("a;y\n1;2\n#NV;3\n4;5\n--;\n", {{.missing = {"#NV", "--"}}}),
            "a > y: 1 > 2; nan > 3; 4 > 5");
  EXPECT_TRUE(contains(refusal("a;y\n1;2\n#NV;3\n4;5\n"), "line 3"));
  EXPECT_EQ(matched(schema_of("c,y\nTotal,1\nBP,2\nTotal,3\n"), "c,z\nBP,1\nBP,1\nTotal,1\n"),
            "0; 0; 1");
  EXPECT_EQ(loaded("c,y\nu,1\nu,2\nTotal,3\n,\nSource: x,\n"), "c{u} > y: 0 > 1; 0 > 2");
  std::string sorted = "c,y\n";
  for (int row = 0; row < 1290; ++row) sorted += row < 1200 ? "max,1\n" : "sum,2\n";
  EXPECT_EQ(loaded(sorted).size(),
            std::string("c{max,sum} > y: ").size() + 7 * std::size_t{1290} - 2);
}

TEST_F(Lines, AFaultyRowIsNoFooter) {
  for (const std::string end : {"7,u", "seven,u,8", "see note\n7,u,8"})
    EXPECT_TRUE(contains(refusal(fmt::format("a,c,y\n{}{}\n", rows, end)), "line 5")) << end;
  EXPECT_TRUE(contains(refusal("c,a,y\nu,1,2\nu,3,4\nu,5,6\nNew York,7\n"), "line 5"));
}

TEST_F(Lines, StrayQuotesSwallowNoRows) {
  EXPECT_TRUE(contains(refusal("c,a,y\nu,1,2\n\"big, red,3,4\nu,5,6\n\"x, y\",7,8\nu,1,2\n"),
                       "line 3: a quote"));
  for (const char* valid : {"c,y\nu,1\n\"Hello,\nthanks\",2\nu,3\n",
                            "k,c,y\nu,v,p\nu,\"Main St, Apt 2\nSalem, IL\",p\nu,v,q\n"}) {
    EXPECT_EQ(refusal(valid), "no error") << valid;
  }
  for (const char* text : {"c,a,y\nu,1,2\n\",3,4\nu,5,6\n\",7,8\nu,1,2\n",
                           "a,c,y\n1,\"u\",2\n3,\"u,4\n5,\"v\",6\n7,\"u\",8\n",
                           "a,y,c\n1,2,u\n3,4,\"big\n5,6,7\"\n1,2,u\n"}) {
    EXPECT_TRUE(contains(refusal(text), "line 3: a quote opens here")) << text;
  }
  EXPECT_EQ(loaded("c,a,y\n\"one, two, three\nfour\",1,2\nu,3,4\nu,5,6\n"),
            "c{one, two, three\nfour,u} a > y: 0 1 > 2; 1 3 > 4; 1 5 > 6");
}

TEST_F(Lines, AQuoteThatMayBeAStrayIsPointedOut) {
  for (const char* text :
       {"k,c,y\ru,v,p\ru,\"w,p\ru,x\",q\ru,v,q\r", "k,c,y\nu,v,p\nu,\"w,p\nu,x\",q\nu,v,q\n",
        "c,a,y\nu,1,2\n\"big, red,3,4\n\"x, y\",7,8\nu,1,2\n"}) {
    EXPECT_TRUE(contains(
        notes_of(text), "line 3: a quote opens here and may have taken in the rows down to line 4"))
        << text;
  }
  for (const char* text :
       {"c,y\nu,1\n\"Hello,\nthanks\",2\nu,3\n", "c,k,y\nu,v,1\n\"two\nlines\",nail 5\",2\nu,v,3\n",
        "c,y\nu,1\n\"A 5\"\" nail,\nthanks\",2\nu,3\n"}) {
    EXPECT_FALSE(contains(notes_of(text), "a quote")) << text;
  }
}

TEST_F(Lines, PredictNamesEachRowThatItSkips) {
  write_file("two.csv", "a,b,y\n1,2,3\n4,1,6\n7,8,9\n");
  output_of("gprelm fit two.csv -o two && gprelm fit two.csv --ignore b -o one");
  write_file("new.csv", "a,b\n,\n1,1\n,\n,\n2,2\n\n3,3\n,\n");
  const Result result = shell("gprelm predict two new.csv");
  EXPECT_EQ(Csv(result.out).numbers("prediction").size(), 3);
  for (const char* said :
       {"line 2: the row is empty", "line 4 to line 5: the rows", "blank line, on line 7"})
    EXPECT_TRUE(contains(result.err, said));
  EXPECT_TRUE(contains(result.err, "empty from line 9 on"));
  write_file("new.csv", "a\n1\n\n3\n");
  EXPECT_TRUE(contains(shell("gprelm predict one new.csv").err, "line 3: the row is empty"));
}

TEST_F(Lines, ThreadsChangeNeitherTheRowsNorTheFirstFault) {
  std::string text = "a,note,c,y\r\n";
  std::string expected;
  Index lines = 1;
  for (int row = 0; row < 60'000; ++row) {
    // Quoted lines that look like rows must not mislead a thread that starts among them.
    const int inner = row % 997 == 0 ? 3000 : 0;
    std::string note = "\"x";
    for (int line = 0; line < inner; ++line) note += line % 3 == 0 ? "\r\n1,n,k0,2" : "\r\nwords";
    const int level = row < 50'000 ? row % 3 : row % 7;
    text += fmt::format("{},{}\",k{},{}\r\n", row % 11 == 0 ? "NULL" : std::to_string(row), note,
                        level, row % 5);
    expected +=
        fmt::format("{} {} > {}; ", row % 11 == 0 ? "nan" : std::to_string(row), level, row % 5);
    lines += 1 + inner;
  }
  for (const int threads : {1, 2, 5}) {
    const DataOptions options{.columns = {.ignored = {"note"}}, .threads = threads};
    EXPECT_TRUE(loaded(text, options) + "; " == "a c{k0,k1,k2,k3,k4,k5,k6} > y: " + expected)
        << threads;
    EXPECT_TRUE(contains(refusal(fmt::format("{0}1,n,k0,oops\r\n{0}", text), options),
                         fmt::format("line {},", lines + 1)));
  }
}

}  // namespace
}  // namespace gprelm::cli
