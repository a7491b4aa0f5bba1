// Missing values, numbers in other spellings, and files that are not tables.
#include <fmt/format.h>

#include <cstdlib>
#include <random>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using namespace std::string_literals;

using Values = InFolder;

TEST_F(Values, EachToolsMarkAmongNumbersIsMissing) {
  for (const std::string mark : {".", ".A", "#N/A", "#DIV/0!", "N/A", "n/a", "NULL", "None", "\\N",
                                 "<NA>", "\"NA\"", " NULL "}) {
    EXPECT_EQ(loaded(fmt::format("a,y\n{0},1\n2,{0}\n3,4\n5,6\n", mark)),
              "a > y: nan > 1; 3 > 4; 5 > 6")
        << mark;
    EXPECT_EQ(loaded(mark + ",1\n3,4\n"), "column1 > column2: nan > 1; 3 > 4") << mark;
  }
  EXPECT_EQ(loaded("c,y\nNone,1\nbrick,2\nNone,3\n"), "c{None,brick} > y: 0 > 1; 1 > 2; 0 > 3");
}

TEST_F(Values, AColumnOfMarksWaitsForItsFirstValue) {
  std::string marks = "a,b,y\n";
  for (int row = 0; row < 1500; ++row) marks += row % 2 == 0 ? "None,1,2\n" : "NULL,1,2\n";
  const auto ends = [](const std::string& text) {
    return text.substr(0, 48) + "|" + text.substr(text.size() - 7);
  };
  EXPECT_EQ(ends(loaded(marks + "7,1,2\n")),
            "a b > y: nan 1 > 2; nan 1 > 2; nan 1 > 2; nan 1 |7 1 > 2");
  EXPECT_EQ(ends(loaded(marks + "Brick,1,2\n")),
            "a{Brick,NULL,None} b > y: 2 1 > 2; 1 1 > 2; 2 1 |0 1 > 2");
  EXPECT_EQ(columns_of(schema_of(marks)), "b > y");
}

TEST_F(Values, TheUsersMarksAreMissingInAnyColumnAndSpelling) {
  EXPECT_EQ(loaded("a;y\n-9,90;1\n2,5;2\n", {{.missing = {"-9,9"}}}), "a > y: nan > 1; 2.5 > 2");
  EXPECT_EQ(loaded("a,c,y\n-999,u,1\n-999.0,unk,2\nunk,u,3\n4,u,-999\n5,u,6\n",
                   {{.missing = {"-999", "unk"}}}),
            "a c{u} > y: nan 0 > 1; nan nan > 2; nan 0 > 3; 5 0 > 6");
}

TEST_F(Values, AQuotedNaIsALabel) {
  const char* text =
      "\"c\",\"y\"\n\"NA\",\"NA\"\n\"EU\",\"EU\"\nNA,\"NA\"\n\"EU\",NA\n\"EU\",\"EU\"\n";
  EXPECT_EQ(loaded(text), "c{EU,NA} > y{EU,NA}: 1 > 1; 0 > 0; nan > 1; 0 > 0");
  const Schema schema = schema_of(text);
  EXPECT_EQ(matched(schema, "\"c\",\"z\"\n\"NA\",1\nNA,1\n"), "1; nan");
  EXPECT_EQ(matched(schema, "c,z\nNA,1\n,1\n"), "1; nan");
  EXPECT_EQ(matched(schema_of("c,y\nu,1\nu,2\n"), "c\n\"NA\"\n"), "nan");
}

TEST_F(Values, OnlyABareQuestionMarkIsAMissingStringInArff) {
  EXPECT_EQ(loaded("@attribute c string\n@attribute y real\n@data\nNA,1\n'?',2\n?,3\nNA,4\n"),
            "c{?,NA} > y: 1 > 1; 0 > 2; nan > 3; 1 > 4");
}

TEST_F(Values, FortransExponentsAndATypesetMinusAreRead) {
  EXPECT_EQ(loaded("a y\n1.5D+02 -2.5d-1\n1D+1 0.2500-100\n−3 1.0Q0\n"),
            "a > y: 150 > -0.25; 10 > 2.5e-101; -3 > 1");
  for (const char* text : {"3D2", "0.5-100", "1.5D", "1-2"}) EXPECT_FALSE(is_number(text)) << text;
}

TEST_F(Values, NumbersAreTheNearestDoubles) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::string text = "a,y\n";
  std::string expected = "a > y: ";
  const auto add = [&](const std::string& number) {
    text += number + ",1\n";
    expected += fmt::format("{} > 1; ", std::strtod(number.c_str(), nullptr));
  };
  for (const char* number : {"0", "0.000", "0e+00", "9999999999999999999", "18446744073709551616",
                             "1e-27", "1e-28", "1e+01", "1e-100", "1E-5", "5.", ".5"})
    add(number);
  for (int row = 0; row < 20'000; ++row) {
    std::string number = fmt::format("{}{}", random(), random()).substr(0, 1 + random() % 27);
    number.insert(random() % (number.size() + 1), ".");
    if (row % 2 == 0) number.insert(0, "-");
    if (row % 3 == 0) number += fmt::format("e{:+03}", static_cast<int>(random() % 60) - 30);
    add(number);
    // Halfway between two doubles, and as near to that as 19 digits come.
    const std::uint64_t below = (random() >> 12U) + (std::uint64_t{1} << 52U);
    for (const char* fraction : {"499", "5", "500", "501"})
      add(fmt::format("{}.{}", below, fraction));
  }
  EXPECT_TRUE(loaded(text) + "; " == expected);
}

/// A table whose first column has so many values, each three times.
std::string wrapped(const char* pattern, int values) {
  std::string text = "a;b;y\n";
  for (int row = 0; row < 3 * values; ++row)
    text += fmt::format(fmt::runtime(pattern), 10 + row % values) + ";1;2\n";
  return text;
}

TEST_F(Values, WrappedNumbersAreNeverSilentlyCategories) {
  for (const char* pattern : {"${}", "{}%", "({})", "[{}.5]", "'{}", "{} m/s2", "USD {}",
                              "EUR{}.50", "np.float64({}.5)", "tensor({})", "{}_000", "<{}"}) {
    for (const int values : {3, 50}) {
      const std::string text = wrapped(pattern, values);
      EXPECT_TRUE(refusal(text) != "no error" || contains(notes_of(text), "look like numbers"))
          << pattern << values;
    }
  }
  for (const char* pattern : {"Room {}", "n{}", "A-{}", "{}-99"})
    EXPECT_EQ(notes_of(wrapped(pattern, 50)), "") << pattern;
  EXPECT_TRUE(contains(
      notes_of(wrapped("${}.5", 50), {.columns = {.targets = {"a"}}, .task = Task::classification}),
      "look like measurements"));
}

TEST_F(Values, LargeWholeNumbersInAnArrayStayDistinct) {
  std::string header = "{'descr': '<i8', 'fortran_order': False, 'shape': (3, 2), }";
  header.resize(118, ' ');
  std::string bytes = "\x93NUMPY\1\0\x76\0"s + header;
  constexpr std::int64_t large = std::int64_t{1} << 60;
  for (const std::int64_t value :
       {large + 1, std::int64_t{-5}, large, std::int64_t{6}, large + 1, std::int64_t{7}})
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  EXPECT_EQ(loaded(bytes, {.columns = {.categorical = {"1"}}}),
            "column1{1152921504606846976,1152921504606846977} > column2: 1 > -5; 0 > 6; 1 > 7");
  EXPECT_EQ(
      rows_of(load_training_data(std::vector{"t.csv"s}, {{.missing = {"6"}}}, no_notes()).files),
      "1.152921504606847e+18 > -5; 1.152921504606847e+18 > 7");
}

TEST_F(Values, ALibsvmRowOfZerosNeedsNoNeighbours) {
  EXPECT_EQ(matched(schema_of("1 1:1\n2 2:1\n"), "7\n"), "0 0");
}

TEST_F(Values, ZerosMayFollowGzipData) {
  write_file("plain", "a,y\n1,2\n3,4\n");
  EXPECT_EQ(loaded(output_of("gzip -c plain") + std::string(100'000, '\0')), "a > y: 1 > 2; 3 > 4");
}

TEST_F(Values, OtherContainersAreNamed) {
  write_file("plain", "a,y\n1,2\n3,4\n");
  output_of("gprelm fit plain -o model");
  for (const auto& [bytes, name] : std::vector<std::pair<std::string, const char*>>{
           {output_of("xz -c plain"), "xzcat"},
           {output_of("tar -cz plain"), "a tar archive"},
           {read_file("model"), "is a model"},
           {"BZh91AY&SY\1\2", "bzip2"},
           {"ARROW1\0\0"s, "Feather"},
           {R"([{"a": 1, "y": 2}])", "JSON"}}) {
    EXPECT_TRUE(contains(refusal(bytes), name));
  }
  EXPECT_EQ(loaded("PAR1,ORC\n1,2\n"), "PAR1 > ORC: 1 > 2");
  EXPECT_EQ(loaded("BZh,y\n1,2\n"), "BZh > y: 1 > 2");
}

}  // namespace
}  // namespace gprelm::cli
