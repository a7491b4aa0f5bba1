#include "tables/columns/value_spool.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace gprelm::tables {
namespace {

std::vector<double> counting(std::size_t first, std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), static_cast<double>(first));
  return values;
}

TEST(ValueSpool, GivesBackAnyStretchWhateverTheThreads) {
  for (const int threads : {1, 2, 3, 16}) {
    ValueSpool spool(threads);
    // Some writers' values stay in memory, and others' move to a file part of the way.
    for (const std::size_t count : {5, 0, 200'000, 1, 70'000, 140'000, 3, 0, 9, 90'000, 2}) {
      std::vector<double> values = counting(spool.size(), count);
      spool.append(values);
      EXPECT_TRUE(values.empty());
      if (count == 3) spool.flush();  // As between two tables.
    }
    spool.flush();
    ASSERT_EQ(spool.size(), 500'020);
    for (const std::size_t first : {0, 4, 5, 200'005, 200'006, 410'008, 500'019, 500'020}) {
      for (const std::size_t most : {1, 12, 600'000}) {
        std::vector<double> values(std::min(most, spool.size() - first));
        spool.read(first, values);
        EXPECT_TRUE(values == counting(first, values.size())) << threads << ", from " << first;
      }
    }
  }
}

}  // namespace
}  // namespace gprelm::tables
