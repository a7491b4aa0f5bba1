// The rows that a fit keeps. A long chunk's are found in one sweep, and a short one's in steps.

#include <algorithm>
#include <functional>

#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

constexpr Index rows = 60'000;

void copy_row(Table& table, Index from, Index to) {
  std::copy_n(&table.x(0, from), table.x.rows, &table.x(0, to));
  table.y(0, to) = table.y(0, from);
}

class Sampling : public EveryBackend {
 protected:
  /// `change` is called for each row.
  static void expect_the_same_rows_kept(const std::function<void(Table&, Index)>& change) {
    Table table = friedman(rows);
    table.weights = uniform(1, rows, 3, 0.5, 2).values;
    for (Index row = 0; row < rows; ++row) change(table, row);
    const auto kept_of = [&](std::vector<Index> sizes) {
      Chunks chunks(table, std::move(sizes));
      return EditedFile(fit(chunks, random_layer(2, 0.1, compute()))).tensors;
    };
    const auto in_steps = kept_of({7000});
    for (const auto& swept : {kept_of({rows}), kept_of({9000, rows - 9000})}) {
      for (const std::string name : {"x", "y", "counts", "weights"}) {
        const std::string key = "training.kept." + name;
        EXPECT_GT(swept.at(key).values.cols * swept.at(key).values.rows, 1000);
        EXPECT_TRUE(swept.at(key).values.values == in_steps.at(key).values.values) << key;
      }
    }
  }
};
ON_EVERY_BACKEND(Sampling);

TEST_P(Sampling, AFewCopiesAreCounted) {
  expect_the_same_rows_kept([](Table& table, Index row) {
    if (row % 40 == 39) copy_row(table, row / 3, row);
  });
}

TEST_P(Sampling, ManyCopiesLeaveTheSampleFull) {
  expect_the_same_rows_kept([](Table& table, Index row) { copy_row(table, row % 20'000, row); });
}

TEST_P(Sampling, ManyWeightlessRowsLeaveItFull) {
  expect_the_same_rows_kept([](Table& table, Index row) {
    if (row > 9000 && row % 2 == 0) table.weights[row] = 0;
  });
}

}  // namespace
}  // namespace gprelm::test
