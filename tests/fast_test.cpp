// Fits in fast precision, beside the same in float64.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

double root_mean_square(std::span<const double> a, std::span<const double> b) {
  double squares = 0;
  for (std::size_t at = 0; at < a.size(); ++at) squares += (a[at] - b[at]) * (a[at] - b[at]);
  return std::sqrt(squares / static_cast<double>(a.size()));
}

/// How far a model's predictions lie from those of `exact`, as a share of that one's error.
double movement(const Model& model, const Model& exact, const Table& test) {
  const Values expected = exact.predict(test.x.table());
  return root_mean_square(model.predict(test.x.table()), expected) /
         root_mean_square(expected, test.y.values);
}

/// The same rows, layer and sigma in float64.
Model in_float64(const Model& model, const Table& table) {
  const Model exact = fit_like(model, table.rows(), {.precision = Precision::float64});
  EXPECT_EQ(exact.info().precision, "float64");
  return exact;
}

bool warns_of(const Model& model, const std::string& words) {
  return std::ranges::any_of(model.info().warnings, [&](const std::string& warning) {
    return warning.find(words) != std::string::npos;
  });
}

Table some_of(const Table& table, Index first, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return table.take(rows);
}

FitOptions fast_layer(Index hidden, std::optional<double> sigma, const Compute& compute = {}) {
  FitOptions options = random_layer(hidden, sigma, compute);
  options.range = {-4, 4};
  options.normalize = false;
  options.precision = Precision::fast;
  return options;
}

class Fast : public EveryBackend {
 protected:
  /// Fits in both precisions, and returns the fast model.
  Model expect_harmless(const Table& table, FitOptions options) const {
    options.compute = compute();
    const Model fast = fit(table.rows(), options);
    EXPECT_EQ(fast.info().precision, "fast");
    EXPECT_GT(fast.info().rounding_ridge, 0);
    EXPECT_EQ(numerical_warnings(fast), std::vector<std::string>());
    options.precision = Precision::float64;
    const double moved = movement(fast, fit(table.rows(), options), test);
    EXPECT_LT(moved, 0.02);
    EXPECT_GT(moved, 1e-8);
    return fast;
  }

  Table test = friedman(500, 9);
};
ON_EVERY_BACKEND(Fast);

TEST_P(Fast, TheBitsFollowTheNoise) {
  const Table table = friedman(3000);
  EXPECT_EQ(expect_harmless(table, fast_layer(50, 0.25)).info().bits, 12);
  EXPECT_EQ(expect_harmless(table, fast_layer(50, 0.003)).info().bits, 14);
  EXPECT_EQ(expect_harmless(table, fast_layer(50, 0.0007)).info().bits, 16);
}

TEST_P(Fast, ServesEveryMethodWithFeatures) {
  const Table table = friedman(1500);
  FitOptions elm = fast_layer(33, 0.5);
  elm.method = Method::elm;
  expect_harmless(table, elm);
  expect_harmless(table, {.method = Method::multilayer,
                          .sigma = 0.5,
                          .layers = {12, 20},
                          .precision = Precision::fast});
}

TEST_P(Fast, RowsFarOutsideTheSampleAreNotClipped) {
  // Of 30,000 rows only 4,096 give the spans, so some of these wild ones are not among them.
  Table table = friedman(30000);
  for (Index row = 0; row < 8; ++row) {
    table.x(row % 5, 3000 * row) = row % 2 == 0 ? 40 : -1e30;
    table.y(0, 3000 * row + 1) += 300;
  }
  FitOptions options = fast_layer(20, 0.5);
  options.scale = Scale::none;
  const Model fast = expect_harmless(table, options);
  // The fit bends to reach such a row, so the row itself shows most clearly if it was changed.
  Table far = friedman(200, 4);
  for (double& value : far.x.values) value = 60 * value - 30;
  for (double& value : far.y.values) value *= 1000;
  const Model updated = update(fast, far.rows(), {compute()});
  const Model exact = update(fast, far.rows(), {compute(), {}, Precision::float64});
  EXPECT_LT(movement(updated, exact, far), 1e-4);
}

TEST_P(Fast, WeightsFromAMillionthToAMillion) {
  Table table = friedman(4000, 1, 0);
  Random random(3, Random::Purpose::layer);
  for (Index row = 0; row < table.size(); ++row) {
    table.weights.push_back(row % 50 == 0 ? 0 : std::pow(10, random.uniform(-6, 6)));
    if (row % 50 != 0) table.y(0, row) += 300 * random.normal() / std::sqrt(table.weights.back());
  }
  expect_harmless(table, fast_layer(40, 20));
}

TEST_P(Fast, LightRowsStillTeachWhereTheyAreAlone) {
  Table table = friedman(3000);
  for (Index row = 0; row < table.size(); ++row) {
    table.weights.push_back(table.x(0, row) < 0.02 ? 1e6 : 1e-2);
  }
  FitOptions options = fast_layer(40, 1, compute());
  const Model fast = fit(table.rows(), options);
  options.precision = Precision::float64;
  EXPECT_LT(movement(fast, fit(table.rows(), options), test), 0.02);
}

TEST_P(Fast, NeitherChunksNorThreadsChangeABit) {
  const Table table = friedman(2500);
  FitOptions options = fast_layer(30, 0.25, compute());
  options.scale = Scale::none;
  const Values whole = fit(table.rows(), options).predict(test.x.table());
  Chunks chunks(table, {700, 0, 1, 333});
  options.compute.threads = 3;
  EXPECT_EQ(largest_difference(fit(chunks, options).predict(test.x.table()), whole), 0);
}

TEST_P(Fast, UpdatesAndMergesRoundAlike) {
  const Table table = friedman(3300);
  const Model first =
      Model::from_bytes(fit(table.first(1100).rows(), fast_layer(30, 0.25, compute())).to_bytes());
  const Table rest = some_of(table, 1100, 2200);
  Chunks chunks(rest, {900, 1, 0});
  const Model updated = update(first, chunks, {compute()});
  EXPECT_EQ(chunks.passes, 1);
  EXPECT_EQ(updated.info().precision, "fast");
  EXPECT_NEAR(updated.info().rounding_ridge / first.info().rounding_ridge, 3, 0.1);
  const Values expected = fit_like(first, table.rows(), {compute()}).predict(test.x.table());
  const Model merged = merge(std::vector{first, fit_like(first, rest.rows(), {compute()})});
  EXPECT_LE(largest_difference(updated.predict(test.x.table()), expected), 1e-7);
  EXPECT_LE(largest_difference(merged.predict(test.x.table()), expected), 1e-7);
  EXPECT_LT(movement(updated, in_float64(first, table), test), 0.02);
}

TEST_P(Fast, LeaveOneOutHoldsWhereTheFitPassesThroughARow) {
  // The last row is alone where it is, so its leverage is within 1e-4 of 1.
  Table table = friedman(2000);
  for (Index input = 0; input < 5; ++input) table.x(input, 1999) = input % 2 == 0 ? 9 : -9;
  FitOptions options = fast_layer(120, 0.004, compute());
  options.scale = Scale::none;
  const Model fast = fit(table.rows(), options);
  ASSERT_EQ(fast.info().precision, "fast");
  const Table last = some_of(table, 1999, 1);
  const double expected =
      last.y(0, 0) - in_float64(fast, table.first(1999)).predict(last.x.table()).front();
  EXPECT_NEAR(fast.leave_one_out(last.rows(), compute()).front() / expected, 1, 0.02);
}

TEST(FastPrecision, IsTheDefaultOnlyForAGrownLayer) {
  const Table table = friedman(3000);
  const Table test = friedman(3000, 2);
  const Model grown = fit(table.rows(), {});
  EXPECT_EQ(grown.info().precision, "fast");
  const Model exact = in_float64(grown, table);
  EXPECT_LT(movement(grown, exact, test), 0.02);
  EXPECT_NEAR(*score(grown, test.rows()).coverage, 0.95, 0.02);

  for (const Model& model : {fit(table.rows(), random_layer(20, 1)),
                             fit(table.rows(), {.hidden = 40, .precision = Precision::float64}),
                             update(exact, test.rows())}) {
    EXPECT_EQ(model.info().precision, "float64");
    EXPECT_EQ(model.info().bits, 0);
    EXPECT_EQ(model.info().rounding_ridge, 0);
  }
  EXPECT_EQ(update(exact, test.rows(), {.precision = Precision::fast}).info().precision, "fast");
}

TEST(FastPrecision, ANoiselessFunctionKeepsItsDigits) {
  const auto smooth = [](const double* x, Random& /*random*/) { return std::sin(3 * x[0]) * x[1]; };
  const Table table = make_table(2000, 2, 1, smooth);
  const Model automatic = fit(table.rows(), {.hidden = 100});
  EXPECT_EQ(automatic.info().precision, "float64");
  EXPECT_TRUE(automatic.info().warnings.empty());
  const Table test = make_table(500, 2, 2, smooth);
  const Model exact = fit(table.rows(), {.hidden = 100, .precision = Precision::float64});
  EXPECT_EQ(automatic.info().route, exact.info().route);
  EXPECT_LT(*score(automatic, test.rows()).rmse, 1.5 * *score(exact, test.rows()).rmse);

  const Model forced = fit(table.rows(), {.hidden = 100, .precision = Precision::fast});
  EXPECT_EQ(forced.info().bits, 16);
  EXPECT_TRUE(warns_of(forced, "too small for fast precision"));
}

TEST(FastPrecision, AFitThatShowsTooFewBitsIsMadeAgain) {
  // Sigma allows 14 bits. Only the fit shows that the second target's errors are far smaller, and
  // that its few distinct inputs cannot average the rounding out.
  Table table{uniform(1, 20000, 1), uniform(2, 20000, 2)};
  for (double& value : table.x.values) value = std::floor(20 * value);
  const FitOptions options{.hidden = 30, .sigma = 0.05};
  EXPECT_EQ(fit(table.rows(), options).info().bits, 14);
  for (Index row = 0; row < table.size(); ++row) table.y(1, row) = table.x(0, row);
  const Model model = fit(table.rows(), options);
  EXPECT_NE(model.info().bits, 14);
  const Values exact = in_float64(model, table).predict(table.x.table());
  const Values got = model.predict(table.x.table());
  double moved = 0;
  double errors = 0;
  for (Index at = 1; at < std::ssize(got); at += 2) {
    moved += std::pow(got[at] - exact[at], 2);
    errors += std::pow(exact[at] - table.y.values[at], 2);
  }
  EXPECT_LT(std::sqrt(moved / errors), 0.02);
}

TEST(FastPrecision, NewRowsInTheGapsOfALongTailStayInPlace) {
  const auto long_tailed = [](std::uint64_t seed) {
    Table table{{1, 3000}, {1, 3000}};
    Random random(seed, Random::Purpose::layer);
    for (Index row = 0; row < table.size(); ++row) {
      const double logarithm = 2 * random.normal();
      table.x(0, row) = std::exp(logarithm);
      table.y(0, row) = logarithm + 0.05 * random.normal();
    }
    return table;
  };
  const Table test = long_tailed(99);
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const Table table = long_tailed(seed);
    const Model model = fit(table.rows(), {.hidden = 200});
    EXPECT_LT(movement(model, in_float64(model, table), test), 0.02) << seed;
  }
}

TEST(FastPrecision, RowsThatNearlyRepeatDoNotAverageItOut) {
  const auto grid = [](std::uint64_t seed) {
    Table table = friedman(4000, seed);
    Random random(seed, Random::Purpose::probes);
    for (Index row = 0; row < table.size(); ++row) {
      for (Index input = 0; input < 5; ++input) {
        table.x(input, row) = std::round(table.x(input, row)) / 2 + 1e-9 * random.normal();
      }
      table.y(0, row) = friedman_value(&table.x(0, row)) + 5e-4 * random.normal();
    }
    return table;
  };
  const Table table = grid(1);
  for (const double sigma : {0.005, 0.02, 0.05, 0.1}) {
    const Model model = fit(table.rows(), {.hidden = 100, .sigma = sigma});
    EXPECT_LT(movement(model, in_float64(model, table), grid(2)), 0.02) << sigma;
  }
}

TEST(FastPrecision, AnUpdateAllowsForTheNoiseFalling) {
  const auto smooth = [](const double* x, Random&) { return std::sin(2 * x[0]) + x[1] * x[2]; };
  const Table table = make_table(20000, 3, 1, smooth);
  const Table test = make_table(1000, 3, 2, smooth);
  for (const Index rows : {30, 800}) {
    Table start = table.first(rows);
    for (Index row = 0; row < rows; ++row) start.y(0, row) += row % 2 == 0 ? 0.03 : -0.03;
    const Model first = fit(start.rows(), {.hidden = 200});
    EXPECT_EQ(first.info().precision, rows == 30 ? "float64" : "fast");
    const Model updated = update(first, table.rows());
    EXPECT_EQ(numerical_warnings(updated), std::vector<std::string>());
    // At the first rows' bits, it would have grown with their number.
    EXPECT_LE(updated.info().rounding_ridge, 10 * first.info().rounding_ridge);
    const Model exact = update(first, table.rows(), {.precision = Precision::float64});
    EXPECT_LT(movement(updated, exact, test), 0.02) << rows;
  }
}

TEST(FastPrecision, RowsOfWhichNoneCanBeRoundedTakeTheStableRoute) {
  Table table = friedman(1000);
  const Model first = fit(table.rows(), fast_layer(20, 0.1));
  table.weights.assign(table.size(), 1e5);
  const Info info = fit_like(first, table.rows()).info();
  EXPECT_EQ(info.precision, "float64");
  EXPECT_EQ(info.route, "stable");
  EXPECT_EQ(info.warnings, std::vector<std::string>());
}

TEST(FastPrecision, WarnsWhereItCannotServe) {
  const Table table = friedman(300);
  const Model tiny = fit(table.rows(), fast_layer(30, 1e-9));
  EXPECT_TRUE(warns_of(tiny, "too small for fast precision"));
  EXPECT_GT(tiny.info().jitter, 0);
  EXPECT_NEAR(update(tiny, table.rows()).info().jitter / tiny.info().jitter, 1, 0.01);

  FitOptions dual = fast_layer(30, 0.1);
  dual.solver = Solver::dual;
  FitOptions kernel = fast_layer(30, 0.1);
  kernel.method = Method::rbf;
  FitOptions inverse = fast_layer(30, 0);
  inverse.method = Method::elm;
  for (const FitOptions& options : {dual, kernel, inverse}) {
    const Model model = fit(table.rows(), options);
    EXPECT_EQ(model.info().precision, "float64");
    EXPECT_TRUE(warns_of(model, "fast precision does not apply"));
  }
  expect_error(Error::Code::option, "precision is 7",
               [&] { fit(table.rows(), {.precision = static_cast<Precision>(7)}); });
}

TEST(FastPrecision, ManyRowsTakeEightBitsAndLaterOnesMore) {
  const Table table = friedman(270000);
  const Table test = friedman(500, 2);
  const Model first = fit(table.rows(), fast_layer(16, 2.5));
  EXPECT_EQ(first.info().bits, 8);
  EXPECT_LT(movement(first, in_float64(first, table), test), 0.02);
  Model model = first;
  for (int more = 0; more < 5; ++more) model = update(model, table.rows());
  EXPECT_LT(model.info().rounding_ridge, 4 * first.info().rounding_ridge);
  EXPECT_TRUE(model.info().warnings.empty());

  const Model shard = fit_like(first, table.rows());
  EXPECT_EQ(shard.info().bits, 12);
  EXPECT_TRUE(merge(std::vector(64, shard)).info().warnings.empty());

  // A merge cannot go back to the rows, so it can only warn.
  for (int doubling = 0; doubling < 5; ++doubling) model = merge(std::vector{model, model});
  EXPECT_TRUE(warns_of(model, "too small for fast precision"));
}

TEST(FastPrecision, SurvivesTheModelFile) {
  const Table table = friedman(1000);
  const Model model = fit(table.rows(), fast_layer(20, 0.1));
  const Model loaded = Model::from_bytes(model.to_bytes());
  EXPECT_EQ(loaded.info().precision, "fast");
  EXPECT_EQ(loaded.info().bits, model.info().bits);
  EXPECT_EQ(loaded.info().rounding_ridge, model.info().rounding_ridge);
  EXPECT_EQ(update(loaded, table.rows()).to_bytes(), update(model, table.rows()).to_bytes());
}

}  // namespace
}  // namespace gprelm::test
