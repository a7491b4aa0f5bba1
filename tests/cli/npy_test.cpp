#include <cstdint>
#include <limits>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using namespace std::string_literals;

using NpyTable = InFolder;

template <class T>
std::string npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::vector<T>& values) {
  std::string bytes = "\x93NUMPY\1\0\x76\0{'descr': '"s + type + "', 'fortran_order': " + order +
                      ", 'shape': " + shape + ", }";
  bytes.resize(127, ' ');
  return bytes + '\n' +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

TEST_F(NpyTable, EveryTypeAndOrderGivesTheSameRows) {
  for (const std::string& bytes : {
           npy<double>("<f8", "False", "(2, 3)", {1, 2, 3, 4, 5, 6}),
           npy<double>("<f8", "True", "(2, 3)", {1, 4, 2, 5, 3, 6}),
           npy<float>("<f4", "False", "(2, 3)", {1, 2, 3, 4, 5, 6}),
           npy<float>("<f4", "True", "(2, 3)", {1, 4, 2, 5, 3, 6}),
           npy<std::int64_t>("<i8", "False", "(2, 3)", {1, 2, 3, 4, 5, 6}),
           npy<std::int32_t>("<i4", "True", "(2, 3)", {1, 4, 2, 5, 3, 6}),
           npy<std::uint8_t>("|u1", "False", "(2, 3)", {1, 2, 3, 4, 5, 6}),
           npy<std::uint8_t>(">i2", "False", "(2, 3)", {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6}),
       }) {
    EXPECT_EQ(loaded(bytes), "column1 column2 > column3: 1 2 > 3; 4 5 > 6") << bytes;
    EXPECT_EQ(loaded(bytes, {.columns = {.targets = {"2"}}}),
              "column1 column3 > column2: 1 3 > 2; 4 6 > 5");
    write_file("plain", bytes);
    EXPECT_EQ(loaded(output_of("gzip -c plain")), loaded(bytes));
  }
}

TEST_F(NpyTable, BothOrdersAgreeOverManyPieces) {
  constexpr int rows = 50'001;
  std::vector<double> by_row(3UL * rows);
  std::vector<double> by_column(by_row.size());
  std::string text = "a,b,y\n";
  for (int i = 0; i < 3 * rows; ++i) {
    by_row[i] = by_column[i % 3 * rows + i / 3] = i;
    text.append(std::to_string(i)).append(i % 3 == 2 ? "\n" : ",");
  }
  const auto read = [](const std::string& name) {
    return rows_of(load_training_data(std::vector{name}, {}, no_notes()).files, 20'000);
  };
  const std::string expected = read(write_file("t.csv", text));
  write_file("c", npy("<f8", "False", "(50001, 3)", by_row));
  write_file("f", npy("<f8", "True", "(50001, 3)", by_column));
  output_of("gzip -1k c f");
  for (const char* name : {"c", "f", "c.gz", "f.gz"}) EXPECT_TRUE(read(name) == expected) << name;
}

TEST_F(NpyTable, NaNIsMissingAndNumbersCanBeLabels) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::string bytes = npy<float>("<f4", "False", "(4, 2)", {nan, 2, 1, nan, 3, 0.1F, 4, 2});
  EXPECT_EQ(loaded(bytes, {.task = Task::classification}),
            "column1 > column2{0.1,2}: nan > 1; 3 > 0; 4 > 1");
}

TEST_F(NpyTable, FaultsAreNamed) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> four = {1, 2, 3, 4};
  EXPECT_TRUE(contains(refusal(npy<double>("<f8", "False", "(2, 2)", {1, 2, infinity, 4})),
                       "row 2, column 1: \"inf\" is infinite"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(3, 2)", four)), "cut short"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(4611686018427387904, 4)", four)), "short"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(2, 2)", four).substr(0, 40)), "cut short"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(1, 2, 2)", four)), "shape (1, 2, 2)"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(1, 2)", four)), "more after its first array"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(0, 2)", four)), "has no rows"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "False", "(1, 131073)", four)), "131072 columns"));
  EXPECT_TRUE(contains(refusal(npy("<c16", "False", "(1, 2)", four)), "<c16"));
}

}  // namespace
}  // namespace gprelm::cli
