// The posterior against the long-double reference, over the papers' whole range of sigma.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "support/backends.hpp"
#include "support/reference.hpp"

namespace gprelm::test {
namespace {

class Accuracy : public EveryBackend {
 protected:
  /// The mean must be within 1e-6 of the target's range (or of the largest mean), and Eq. 15's
  /// deviation within 1e-4 of itself. Returns the lowest log2(sigma) at which the dual did not
  /// warn.
  static int check(const Table& table, Index nodes, const HostMatrix& new_rows) {
    const Reference reference(table, uniform(table.x.rows + 1, nodes, 42));
    HostMatrix x = table.first(std::min<Index>(20, table.size())).x;
    x.values.insert(x.values.end(), new_rows.values.begin(), new_rows.values.end());
    x.cols += new_rows.cols;
    const auto [low, high] = std::ranges::minmax(table.y.values);
    Worst worst;
    int quiet_dual = 99;
    // The test double is slow, so it takes the paper's own grid unless asked for every power.
    const bool brief =
        compute().device == "cuda" && on_double() && std::getenv("GPRELM_EVERY_SIGMA") == nullptr;
    const int step = brief ? 5 : 1;
    for (int power = 20; power >= -25; power -= step) {
      const double sigma = std::ldexp(1.0, power);
      const Reference::Result expected = reference.predict(x, sigma);
      double scale = high - low;
      for (const double mean : expected.mean) scale = std::max(scale, std::abs(mean));
      for (const Solver solver : {Solver::automatic, Solver::primal, Solver::dual}) {
        if (solver == Solver::dual && table.size() > 1500) continue;
        const Model model = fit(table.rows(), reference.options(sigma, solver, compute()));
        const Prediction got = predict_paper(model, x, compute());
        const double mean = largest_difference(got.mean, expected.mean) / scale;
        const double deviation = largest_relative_difference(got.deviation, expected.deviation);
        SCOPED_TRACE(model.info().solver + " at 2^" + std::to_string(power));
        if (solver == Solver::dual && !numerical_warnings(model).empty()) {
          EXPECT_TRUE(std::isfinite(mean + deviation));
          continue;
        }
        if (solver == Solver::dual) quiet_dual = power;
        EXPECT_EQ(numerical_warnings(model), std::vector<std::string>{});
        EXPECT_LE(mean, 1e-6);
        EXPECT_LE(deviation, 1e-4);
        worst = {std::max(worst.mean, mean), std::max(worst.deviation, deviation)};
      }
    }
    RecordProperty("mean_error", testing::PrintToString(worst.mean));
    RecordProperty("deviation_error", testing::PrintToString(worst.deviation));
    return quiet_dual;
  }

 private:
  struct Worst {
    double mean = 0;
    double deviation = 0;
  };
};
ON_EVERY_BACKEND(Accuracy);

TEST_P(Accuracy, Friedman) { EXPECT_LE(check(friedman(600), 100, uniform(5, 40, 2)), -10); }

TEST_P(Accuracy, FewerRowsThanNodes) {
  check(friedman(30), 120, uniform(5, 40, 2));
  check(friedman(100), 120, uniform(5, 40, 2));
}

TEST_P(Accuracy, RowsSortedByTarget) {
  const Table table = friedman(5000);
  std::vector<Index> order(table.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index row) { return table.y(0, row); });
  check(table.take(order), 80, uniform(5, 40, 2));
}

TEST_P(Accuracy, AFewFarOutliers) {
  for (const Index rows : {400, 9000}) {
    Table table = friedman(rows);
    table.x(0, 3) = 1e3;
    table.x(2, 7) = -40;
    table.x(4, 11) = 1e6;
    table.y(0, 15) = 300;
    check(table, 60, uniform(5, 40, 2));
  }
}

TEST_P(Accuracy, WeightsAndSeveralTargets) {
  Table table = friedman(300);
  table.y = uniform(3, 300, 3, -5, 5);
  table.weights = uniform(1, 300, 4, 0.01, 4).values;
  check(table, 50, uniform(5, 40, 2, -0.3, 1.3));
}

TEST_P(Accuracy, ThePublishedFriedmanTable) {
  const auto table = shared_table("papers/friedman.csv", 6);
  if (!table) GTEST_SKIP() << "GPRELM_DATA_DIR is not set";
  ASSERT_EQ(table->size(), 1200);
  EXPECT_LE(check(*table, 160, uniform(5, 40, 2)), -10);
}

TEST_P(Accuracy, RowsThatTheSampleMissesCostAnotherPass) {
  Table table = friedman(12000);
  for (Index row = 0; row < 5; ++row) table.x(row, 100 + row) = 50;
  Chunks chunks(table, {5000});
  const Reference reference(table, uniform(6, 40, 42));
  const Model model = fit(chunks, reference.options(0x1p-25, Solver::primal, compute()));
  EXPECT_EQ(chunks.passes, 3);
  const HostMatrix x = table.first(110).x;
  EXPECT_LE(largest_difference(model.predict(x.table()), reference.predict(x, 0x1p-25).mean),
            1e-6 * 25);
}

TEST_P(Accuracy, AnyRangeOfWeightsScoresAlike) {
  const auto published = shared_table("papers/friedman.csv", 6);
  const Table table = published.value_or(friedman(1200));
  const auto rmse = [&](double low, double high) {
    FitOptions options = random_layer(160, 0x1p-20, compute());
    options.range = {low, high};
    return *score(fit(table.rows(), options), table.rows()).rmse;
  };
  const double usual = rmse(0, 1);
  EXPECT_LT(usual, 1.2);
  EXPECT_NEAR(rmse(-100, 0) / usual, 1, 0.05);
  EXPECT_NEAR(rmse(0, 100) / usual, 1, 0.05);
}

TEST_P(Accuracy, TheDualReportsItsJitter) {
  FitOptions options = random_layer(40, 0x1p-30, compute());
  options.solver = Solver::dual;
  const Info info = fit(friedman(300).rows(), options).info();
  EXPECT_GT(info.jitter, 0);
  ASSERT_EQ(info.warnings.size(), 2);
  EXPECT_NE(info.warnings[0].find("condition"), std::string::npos);
  EXPECT_NE(info.warnings[1].find("jitter"), std::string::npos);
}

TEST_P(Accuracy, AutoTakesTheCheapestAccurateRoute) {
  const auto route = [](Index rows, double sigma) {
    const Info info = fit(friedman(rows).rows(), random_layer(100, sigma, compute())).info();
    return info.solver + " " + info.route;
  };
  EXPECT_EQ(route(40, 0x1p-5), "dual plain");
  EXPECT_EQ(route(40, 0x1p-20), "primal stable");
  EXPECT_EQ(route(400, 0x1p-5), "primal plain");
  EXPECT_EQ(route(400, 0x1p-20), "primal stable");
}

}  // namespace
}  // namespace gprelm::test
