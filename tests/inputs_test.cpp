// The ways in which rows can be given, and awkward tables.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

class Inputs : public EveryBackend {
 protected:
  static FitOptions options(double sigma = 0x1p-5) { return random_layer(40, sigma, compute()); }
  static Values means(const Table& table, const FitOptions& settings, const HostMatrix& x) {
    return predict_paper(fit(table.rows(), settings), x, compute()).mean;
  }
};
ON_EVERY_BACKEND(Inputs);

TEST_P(Inputs, LayoutTypeAndPlaceDoNotMatter) {
  Table table = friedman(1300);
  for (double& value : table.x.values) value = static_cast<float>(value);
  const Values expected = fit(table.rows(), options()).predict(table.x.table());
  const auto check = [&](const View& x, const View& y) {
    Values mean(expected.size());
    fit({x, y}, options()).predict(x, {.mean = mean}, {.compute = compute()});
    EXPECT_LE(largest_difference(mean, expected), 1e-9);
  };

  std::vector<float> by_columns;
  for (Index col = 0; col < 5; ++col) {
    for (Index row = 0; row < 1300; ++row)
      by_columns.push_back(static_cast<float>(table.x(col, row)));
  }
  check(View::col_major(by_columns.data(), 1300, 5), table.y.table());

  Values backwards(table.x.values.rbegin(), table.x.values.rend());
  check({&backwards.back(), 1300, 5, -5, -1}, table.y.table());

  const int device = backend().device();
  const auto x = detail::upload<float>(backend(), by_columns);
  const auto y = detail::upload<double>(backend(), table.y.values);
  check(View::col_major(x.get(), 1300, 5, device), View::row_major(y.get(), 1300, 1, device));
}

TEST_P(Inputs, ChunksAndOrderDoNotMatter) {
  const Table table = friedman(1500);
  std::vector<Index> order(table.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index row) { return table.x(0, row); });
  const Table sorted = table.take(order);
  for (const double sigma : {0x1p-5, 0x1p-15}) {
    Chunks chunks(sorted, {1, 7, 0, 492, 1000});
    const Prediction got = predict(fit(chunks, options(sigma)), table.x);
    const Prediction expected = predict(fit(table.rows(), options(sigma)), table.x);
    EXPECT_LE(largest_difference(got.mean, expected.mean), 1e-9);
    EXPECT_LE(largest_difference(got.upper, expected.upper), 1e-6);
    EXPECT_EQ(chunks.passes, 2);
  }
}

TEST_P(Inputs, TheSameSeedGivesTheSameBits) {
  const Table table = friedman(1500);
  FitOptions dual = options();
  dual.solver = Solver::dual;
  for (FitOptions settings :
       {options(), options(0x1p-25), dual, FitOptions{.hidden = 24, .compute = compute()}}) {
    const auto upper = [&] {
      return predict(fit(table.rows(), settings), table.x, {.compute = compute()}).upper;
    };
    const Values first = upper();
    EXPECT_EQ(upper(), first);
    settings.seed = 1;
    EXPECT_NE(upper(), first);
  }
}

TEST_P(Inputs, WeightsArePrecisions) {
  Table table = friedman(200);
  const HostMatrix x = uniform(5, 30, 2);
  const Values plain = means(table, options(std::sqrt(1e-3)), x);
  table.weights.assign(200, 1e10);
  EXPECT_LE(largest_difference(means(table, options(std::sqrt(1e7)), x), plain), 1e-8);

  const Table kept = table.first(199);
  table.weights.back() = 0;
  table.x(0, 199) = 1e6;  // It must not even stretch the scaling.
  EXPECT_LE(largest_difference(means(table, options(1e3), x), means(kept, options(1e3), x)), 1e-8);
  EXPECT_EQ(fit(table.rows(), options(1e3)).info().rows, 199);
}

TEST_P(Inputs, RepeatedRowsGiveTheirGroupMeans) {
  Table table =
      make_table(300, 2, 1, [](const double*, Random& random) { return random.normal(); });
  const Table three = table.first(3);
  Values group_means(3);
  for (Index row = 0; row < 300; ++row) {
    for (Index col = 0; col < 2; ++col) table.x(col, row) = three.x(col, row % 3);
    group_means[row % 3] += table.y(0, row) / 100;
  }
  EXPECT_LE(largest_difference(means(table, options(1e-4), three.x), group_means), 1e-3);
  EXPECT_LE(
      largest_difference(means(table, {.sigma = 1e-4, .compute = compute()}, three.x), group_means),
      1e-3);
}

TEST_P(Inputs, TargetsKeepTheirOwnUnits) {
  Table table = friedman(200);
  const HostMatrix t = std::exchange(table.y, {2, 200});
  for (Index row = 0; row < 200; ++row) {
    table.y(0, row) = t(0, row);
    table.y(1, row) = 1000 * t(0, row) + 5;
  }
  const Model model = fit(table.rows(), options());
  for (const Index rows : {1, 2, 5}) {
    for (const Interval interval : {Interval::paper, Interval::calibrated}) {
      const Prediction p =
          predict(model, uniform(5, rows, 2), {.interval = interval, .compute = compute()});
      for (Index row = 0; row < rows; ++row) {
        EXPECT_NEAR(p.mean[2 * row + 1], 1000 * p.mean[2 * row] + 5, 1e-6);
        EXPECT_NEAR(p.deviation[2 * row + 1] / p.deviation[2 * row], 1000, 1e-5);
      }
    }
  }
}

TEST_P(Inputs, ConstantTargetsAndOneRow) {
  const Table varied = friedman(60);
  const HostMatrix x = uniform(5, 4, 2);
  for (const FitOptions& settings : {options(), FitOptions{.hidden = 20, .compute = compute()}}) {
    for (const Index rows : {1, 60}) {
      const Table table{varied.first(rows).x, {1, rows, 7.5}};
      const Prediction p = predict(fit(table.rows(), settings), x);
      EXPECT_EQ(p.mean, Values(4, 7.5));
      EXPECT_TRUE(std::isfinite(p.deviation[0] + p.lower[0] + p.upper[0]));
    }
  }
  Table two{varied.x, {2, 60, 7.5}};
  for (Index row = 0; row < 60; ++row) two.y(1, row) = varied.y(0, row);
  const Values both = means(two, options(), x);
  const Values alone = means(varied, options(), x);
  for (Index row = 0; row < 4; ++row) {
    EXPECT_EQ(both[2 * row], 7.5);
    EXPECT_NEAR(both[2 * row + 1], alone[row], 1e-9);
  }
}

TEST_P(Inputs, UnitsAndConstantColumnsChangeNothing) {
  const Table table = make_table(250, 2, 1, [](const double* x, Random& random) {
    return std::sin(6 * x[1]) + 0.05 * random.normal();
  });
  for (const FitOptions& settings :
       {options(0x1p-10), FitOptions{.hidden = 20, .compute = compute()}}) {
    const auto fitted = [&](double constant, double unit) {
      Table changed = table;
      for (Index row = 0; row < table.size(); ++row) {
        changed.x(0, row) = constant;
        changed.x(1, row) *= unit;
      }
      return means(changed, settings, changed.x);
    };
    EXPECT_LE(largest_difference(fitted(3, 1e-18), fitted(-1e6, 1)), 1e-7);
    EXPECT_LE(largest_difference(fitted(3, 1e-18), table.y.values), 0.6);
  }
}

TEST_P(Inputs, ALayerWithoutSpreadPredictsAConstant) {
  const Table table = friedman(100);
  const double mean = std::accumulate(table.y.values.begin(), table.y.values.end(), 0.0) / 100;
  FitOptions zeros = options(1e-3);
  zeros.range = {0, 0};
  for (const FitOptions& settings : {zeros, random_layer(1, 1e-3, compute())}) {
    EXPECT_LE(largest_difference(means(table, settings, uniform(5, 3, 2)), Values(3, mean)), 1e-5);
  }
}

TEST_P(Inputs, ARowIgnoresItsBatch) {
  const Model model = fit(friedman(200).rows(), options());
  HostMatrix x = uniform(5, 2, 2);
  x(0, 1) = 1e12;
  const Prediction batch = predict(model, x, {.compute = compute()});
  const Prediction alone = predict(model, uniform(5, 1, 2), {.compute = compute()});
  EXPECT_NEAR(batch.mean[0], alone.mean[0], 1e-12);
  EXPECT_NEAR(batch.upper[0], alone.upper[0], 1e-11);
  EXPECT_TRUE(std::isfinite(batch.mean[1] + batch.upper[1]));
  EXPECT_EQ(batch.novel[1], 1);
}

TEST_P(Inputs, CategoriesAndMissingValues) {
  const Values effects{5, -3, 1};
  Table table = make_table(400, 2, 1, [&](const double* x, Random&) {
    return effects[static_cast<Index>(3 * x[0])] + x[1];
  });
  for (Index row = 0; row < 400; ++row) table.x(0, row) = std::floor(3 * table.x(0, row));
  table.x(1, 0) = std::nan("");
  FitOptions settings = options(0x1p-15);
  settings.schema.inputs = {{.name = "kind", .categories = {"p", "q", "r"}}, {}};
  settings.impute = true;
  const Model model = fit(table.rows(), settings);
  const Column& number = model.schema().inputs[1];
  EXPECT_EQ(number.name, "x2");
  EXPECT_EQ(number.missing, 1);
  EXPECT_NEAR(number.fill, 0.5, 0.05);

  HostMatrix x(2, 4);
  x.values = {0, 0.25, 1, std::nan(""), 1, number.fill, -1, 0.5};
  const Prediction p = predict(model, x, {.compute = compute()});
  EXPECT_NEAR(p.mean[0], 5.25, 0.02);
  EXPECT_NEAR(p.mean[1], -3 + number.fill, 0.02);
  EXPECT_NEAR(p.mean[1], p.mean[2], 1e-9);
  EXPECT_EQ(p.novel[3], 1);
}

TEST_P(Inputs, ClassesAreOneHotOutputs) {
  const Table table = sectors(500);
  FitOptions settings = options(0x1p-15);
  Table one_hot{table.x, {3, 500}};
  for (Index row = 0; row < 500; ++row) one_hot.y(static_cast<Index>(table.y(0, row)), row) = 1;
  const Values expected = means(one_hot, settings, table.x);
  settings.schema = class_schema();
  const Model model = fit(table.rows(), settings);
  Values outputs(1500);
  std::vector<Index> labels(500);
  model.predict(table.x.table(), {.mean = outputs, .label = labels}, {.compute = compute()});
  EXPECT_LE(largest_difference(outputs, expected), 1e-8);
  double right = 0;
  for (Index row = 0; row < 500; ++row) {
    const auto first = outputs.begin() + 3 * row;
    EXPECT_EQ(labels[row], std::max_element(first, first + 3) - first);
    right += static_cast<double>(labels[row]) == table.y(0, row) ? 1 : 0;
  }
  EXPECT_GT(right / 500, 0.85);
  EXPECT_DOUBLE_EQ(*score(model, table.rows(), {.compute = compute()}).accuracy, right / 500);
}

TEST_P(Inputs, ScoresAreWeightedMeans) {
  const Model model = fit(friedman(300).rows(), options());
  Table table = friedman(3, 2);
  const Values mean = model.predict(table.x.table());
  table.y.values = {mean[0] + 1, mean[1] - 100, 0};
  table.weights = {3, 1, 0};
  const Scores scores = score(model, table.rows(), {.compute = compute()});
  EXPECT_EQ(scores.rows, 2);
  EXPECT_NEAR(*scores.rmse, std::sqrt(10003 / 4.0), 1e-9);
  EXPECT_NEAR(*scores.mae, 103 / 4.0, 1e-9);
  EXPECT_NEAR(*scores.coverage, 0.75, 1e-12);
  const double gap = table.y(0, 0) - table.y(0, 1);
  EXPECT_NEAR(*scores.r2, 1 - 10003 / (0.75 * gap * gap), 1e-9);
}

}  // namespace
}  // namespace gprelm::test
