// Predicting a single row. package/hosts/allocations.cpp checks that it allocates nothing.

#include <gtest/gtest.h>

#include <cmath>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

struct Everything {
  Everything(Index rows, Index outputs, Index inputs)
      : values(5, Values(rows * outputs)), gradient(rows * outputs * inputs), novel(rows) {}

  Outputs outputs() {
    return {.mean = values[0],
            .deviation = values[1],
            .lower = values[2],
            .upper = values[3],
            .novel = novel,
            .function_deviation = values[4],
            .gradient = gradient};
  }

  std::vector<Values> values;
  Values gradient;
  std::vector<std::uint8_t> novel;
};

TEST(OneRow, EqualsItsBatch) {
  Table table = friedman(300);
  table.y = uniform(2, 300, 4);
  for (Index row = 0; row < 300; ++row) table.y(0, row) += 5 * table.x(1, row);
  FitOptions dual = random_layer(256, 0.01);
  dual.solver = Solver::dual;
  for (const FitOptions& options : {random_layer(256, 0.01), dual, FitOptions{.hidden = 40},
                                    FitOptions{.method = Method::elm, .sigma = 0.1},
                                    FitOptions{.method = Method::multilayer, .sigma = 0.1}}) {
    const Model model = fit(table.rows(), options);
    for (const Interval interval : {Interval::calibrated, Interval::paper}) {
      Everything batch(2, 2, 5);
      Everything single(1, 2, 5);
      model.predict(table.x.table().slice(7, 2), batch.outputs(), {interval});
      model.predict(table.x.table().slice(7, 1), single.outputs(), {interval});
      for (std::size_t at = 0; at < 5; ++at) {
        EXPECT_LE(largest_difference(single.values[at], std::span(batch.values[at]).first(2)),
                  1e-8);
      }
      EXPECT_LE(largest_difference(single.gradient, std::span(batch.gradient).first(10)), 1e-8);
      EXPECT_EQ(single.novel[0], batch.novel[0]);
    }
  }
}

TEST(OneRow, AWideLayerAndBadRequests) {
  Table table = friedman(20);
  const Model model = fit(table.rows(), random_layer(9000, 0.1));
  const View row = table.x.table().slice(0, 1);
  EXPECT_NEAR(model.predict(row)[0], model.predict(table.x.table())[0], 1e-9);
  Values mean(1);
  expect_error(Error::Code::option, "threads",
               [&] { model.predict(row, {.mean = mean}, {.compute = {.threads = -1}}); });
  table.x(2, 0) = std::nan("");
  expect_error(Error::Code::data, "NaN", [&] { model.predict(row, {.mean = mean}); });
}

}  // namespace
}  // namespace gprelm::test
