// Sizes at which a 32-bit index would overflow. They run only under GPRELM_LARGE_TESTS=1, and take
// minutes and 18 GB.

#include <cstdlib>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

class Large : public EveryBackend {
 protected:
  void SetUp() override {
    if (std::getenv("GPRELM_LARGE_TESTS") == nullptr)
      GTEST_SKIP() << "GPRELM_LARGE_TESTS is not set";
    EveryBackend::SetUp();
  }

  const Table test = friedman(500, 2);
};
ON_EVERY_BACKEND(Large);

TEST_P(Large, ADualFitOf46341Rows) {
  const Table table = friedman(46341);
  FitOptions options = random_layer(30, 0.1, {.device = GetParam()});
  const Prediction expected = predict_paper(fit(table.rows(), options), test.x);
  options.solver = Solver::dual;
  const Prediction got = predict_paper(fit(table.rows(), options), test.x);
  EXPECT_LE(largest_difference(got.mean, expected.mean), 1e-6);
  EXPECT_LE(largest_relative_difference(got.deviation, expected.deviation), 1e-4);
}

/// A thousand copies of each row are one row with a thousand times the weight.
TEST_P(Large, TwoMillionRowsAt1024Nodes) {
  Table few = friedman(2100);
  std::vector<Index> rows(2'100'000);
  for (Index row = 0; row < std::ssize(rows); ++row) rows[row] = row % few.size();
  const FitOptions options = random_layer(1024, 0.5, {.device = GetParam()});
  const Model model = fit(few.take(rows).rows(), options);
  EXPECT_EQ(model.info().rows, 2'100'000);
  few.weights.assign(2100, 1000);
  EXPECT_LE(largest_difference(model.predict(test.x.table()),
                               fit(few.rows(), options).predict(test.x.table())),
            1e-6);
}

}  // namespace
}  // namespace gprelm::test
