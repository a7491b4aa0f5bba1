// Transformed targets, and quantiles.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

/// The logarithm has noise of deviation 0.2.
Table prices(Index rows, std::uint64_t seed = 1) {
  Table table = friedman(rows, seed);
  for (double& y : table.y.values) y = std::exp(y / 5);
  return table;
}

FitOptions through(Transform transform, const Compute& compute = {}) {
  FitOptions options = random_layer(60, {}, compute);
  options.transform = transform;
  return options;
}

class Transforms : public EveryBackend {};
ON_EVERY_BACKEND(Transforms);

TEST_P(Transforms, ResultsAreThoseOfTheTransformedTargetInItsOwnUnits) {
  const Table table = prices(400);
  const HostMatrix x = uniform(5, 12, 2);
  for (const Transform transform : {Transform::log, Transform::log1p}) {
    const double shift = transform == Transform::log ? 0 : 1;
    Table by_hand = table;
    for (double& y : by_hand.y.values) y = shift == 0 ? std::log(y) : std::log1p(y);
    const Model plain = fit(by_hand.rows(), through(Transform::none, compute()));
    const Model model =
        Model::from_bytes(fit(table.rows(), through(transform, compute())).to_bytes());
    for (const auto& [field, each] : {std::pair(&Outputs::mean, 1),
                                      {&Outputs::lower, 1},
                                      {&Outputs::upper, 1},
                                      {&Outputs::draws, 3}}) {
      Values expected = output_of(plain, x, field, each, compute());
      for (double& value : expected) value = std::exp(value) - shift;
      EXPECT_LE(largest_relative_difference(output_of(model, x, field, each, compute()), expected),
                1e-9);
    }
    const Values logs = output_of(plain, x, &Outputs::mean, 1);
    Values expected = output_of(plain, x, &Outputs::covariance, 12);
    for (std::size_t at = 0; at < expected.size(); ++at)
      expected[at] *= std::exp(logs[at / 12] + logs[at % 12]);
    EXPECT_LE(
        largest_difference(output_of(model, x, &Outputs::covariance, 12, compute()), expected),
        1e-6);

    const double residual = plain.leave_one_out(by_hand.rows()).back();
    EXPECT_NEAR(model.leave_one_out(table.rows(), compute()).back(),
                std::exp(by_hand.y.values.back()) * -std::expm1(-residual), 1e-6);
  }
}

TEST_P(Transforms, GradientsAreThoseOfTheResults) {
  FitOptions options = through(Transform::log);
  options.sigma = 1e-3;
  const Model model = fit(prices(200).rows(), options);
  const HostMatrix x = uniform(5, 4, 2);
  for (const auto& [value, slope] :
       {std::pair(&Outputs::mean, &Outputs::gradient),
        {&Outputs::function_deviation, &Outputs::deviation_gradient}}) {
    const Values slopes = output_of(model, x, slope, 5, compute());
    for (Index col = 0; col < 5; ++col) {
      HostMatrix above = x;
      HostMatrix below = x;
      above(col, 2) += 1e-4;
      below(col, 2) -= 1e-4;
      const double expected =
          (output_of(model, above, value, 1)[2] - output_of(model, below, value, 1)[2]) / 2e-4;
      EXPECT_NEAR(slopes[10 + col], expected, 1e-4 * std::abs(expected) + 1e-5);
    }
  }
}

TEST_P(Transforms, QuantilesAreTheBoundsOfTheirLevels) {
  const Model model = fit(prices(400).rows(), through(Transform::log));
  for (const Interval interval : {Interval::calibrated, Interval::paper}) {
    for (const Index rows : {1, 7}) {
      const HostMatrix x = uniform(5, rows, 2);
      const PredictOptions options{
          .interval = interval, .level = 0.8, .compute = compute(), .quantiles = {0.9, 0.1}};
      Values quantiles(2 * rows);
      model.predict(x.table(), {.quantiles = quantiles}, options);
      const Prediction bounds = predict(model, x, options);
      EXPECT_NEAR(quantiles.end()[-2], bounds.upper.back(), 1e-9);
      EXPECT_NEAR(quantiles.back(), bounds.lower.back(), 1e-9);
    }
  }
}

TEST(TransformedTargets, ScoresAndErrorsAreInTheTargetsUnits) {
  const Table table = prices(2000);
  const Table test = prices(4000, 2);
  const Model plain = fit(table.rows(), through(Transform::none));
  const Model model = update(fit(table.first(1000).rows(), through(Transform::log)),
                             rows_from(table, 1000, 1000).rows());
  const Scores scores = score(model, test.rows());
  EXPECT_NEAR(model.info().estimated_error[0] / *scores.rmse, 1, 0.15);
  EXPECT_NEAR(*scores.coverage, 0.95, 0.015);
  EXPECT_LT(*scores.interval_score, *score(plain, test.rows()).interval_score);
  const Prediction p = predict(model, test.x);
  EXPECT_GT(std::ranges::min(p.lower), 0);
  double squares = 0;
  for (Index row = 0; row < test.size(); ++row)
    squares += std::pow((test.y(0, row) - p.mean[row]) / p.deviation[row], 2);
  EXPECT_NEAR(squares / 4000, 1, 0.15);
  const Scores validated =
      cross_validate(table.rows(), {.fit = through(Transform::log), .sigma = {1e-4, 1e-5}})
          .trials[1]
          .test;
  EXPECT_NEAR(*validated.rmse / *scores.rmse, 1, 0.2);

  EXPECT_TRUE(mentions(plain.info().warnings, "the transform log would"));
  EXPECT_TRUE(fit(friedman(2000).rows(), through(Transform::none)).info().warnings.empty());
}

TEST(TransformedTargets, IntervalsFollowSkewedErrors) {
  const auto skewed = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 2, seed, [](const double* x, Random& random) {
      return x[0] - std::log(random.uniform());
    });
  };
  const Table test = skewed(5000, 2);
  const Prediction p =
      predict(fit(skewed(3000, 1).rows(), random_layer(20, {})), test.x, {.level = 0.9});
  double below = 0;
  double above = 0;
  for (Index row = 0; row < test.size(); ++row) {
    below += test.y(0, row) < p.lower[row] ? 1 : 0;
    above += test.y(0, row) > p.upper[row] ? 1 : 0;
  }
  EXPECT_NEAR(below / 5000, 0.05, 0.02);
  EXPECT_NEAR(above / 5000, 0.05, 0.02);
}

TEST(TransformedTargets, MisuseIsNamed) {
  Table table = prices(50);
  const Model model = fit(table.rows(), through(Transform::log));
  table.y(0, 11) = 0;
  Chunks chunks(table, {5});
  expect_error(Code::data,
               "row 12 has the target 0, but the transform log needs targets above 0; log1p",
               [&] { fit(chunks, through(Transform::log)); });
  expect_error(Code::data, "row 12 has the target 0", [&] { update(model, table.rows()); });
  EXPECT_EQ(fit(table.rows(), through(Transform::log1p)).info().transform, "log1p");
  expect_error(Code::option, "has classes", [] {
    fit(sectors(30).rows(), {.schema = class_schema(), .transform = Transform::log});
  });
  Values one(1);
  expect_error(Code::option, "a quantile is 1", [&] {
    model.predict(table.first(1).x.table(), {.quantiles = one}, {.quantiles = {1}});
  });
}

}  // namespace
}  // namespace gprelm::test
