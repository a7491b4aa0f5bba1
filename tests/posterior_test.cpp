// What else the posterior offers: evidence, leave-one-out residuals, gradients and covariance.

#include <cmath>
#include <numbers>
#include <numeric>

#include "support/backends.hpp"
#include "support/reference.hpp"

namespace gprelm::test {
namespace {

class Posterior : public EveryBackend {};
ON_EVERY_BACKEND(Posterior);

/// With the amplitude at its best, from a plain Cholesky factor of C + sigma^2 I.
double evidence(const Reference& reference, const Table& table, double sigma) {
  const Index n = table.size();
  HostMatrix factor(n, n);
  Values solved(n);
  double log_determinant = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double value = reference.correlation(table.x, i, j) + (i == j ? sigma * sigma : 0);
      for (Index k = 0; k < j; ++k) value -= factor(i, k) * factor(j, k);
      factor(i, j) = i == j ? std::sqrt(value) : value / factor(j, j);
    }
    solved[i] = table.y(0, i);
    for (Index k = 0; k < i; ++k) solved[i] -= factor(i, k) * solved[k];
    solved[i] /= factor(i, i);
    log_determinant += 2 * std::log(factor(i, i));
  }
  const auto rows = static_cast<double>(n);
  const double amplitude =
      std::inner_product(solved.begin(), solved.end(), solved.begin(), 0.0) / rows;
  return -0.5 * (rows * std::log(2 * std::numbers::pi * amplitude) + rows + log_determinant);
}

TEST_P(Posterior, LogMarginalLikelihood) {
  Table table = make_table(40, 3, 1, [](const double* x, Random&) { return x[0] * x[1]; });
  table.y(0, 0) = 0;  // So that scaling to [0, 1] leaves the target alone.
  table.y(0, 1) = 1;
  const Reference reference(table, uniform(4, 15, 2));
  for (const double sigma : {0.1, 2e-5}) {
    for (const Solver solver : {Solver::primal, Solver::dual}) {
      const Model model = fit(table.rows(), reference.options(sigma, solver, compute()));
      EXPECT_NEAR(model.info().log_marginal_likelihood, evidence(reference, table, sigma), 1e-3);
    }
  }
}

TEST_P(Posterior, TheAutomaticSigmaIsTheMostLikely) {
  const Table table = friedman(500);
  const Info chosen = fit(table.rows(), random_layer(100, {}, compute())).info();
  EXPECT_EQ(chosen.route, "stable");
  for (int power = -26; power <= 2; power += 2) {
    const Info fixed = fit(table.rows(), random_layer(100, std::ldexp(1.0, power))).info();
    // The candidates are a factor of the square root of 2 apart.
    EXPECT_GT(chosen.log_marginal_likelihood, fixed.log_marginal_likelihood - 1) << power;
  }
}

TEST_P(Posterior, LeaveOneOutMatchesRefits) {
  Table table = friedman(30);
  table.weights = uniform(1, 30, 3, 0.1, 5).values;
  for (const Solver solver : {Solver::primal, Solver::dual}) {
    FitOptions options = random_layer(20, 0.01, compute());
    options.scale = Scale::none;
    options.solver = solver;
    const Values residuals = fit(table.rows(), options).leave_one_out(table.rows(), compute());
    for (Index row = 0; row < 30; row += 4) {
      Table without = table;
      without.weights[row] = 0;
      const double refit = fit(without.rows(), options).predict(table.x.table())[row];
      EXPECT_NEAR(residuals[row], table.y(0, row) - refit, 1e-7);
    }
  }
}

TEST_P(Posterior, EstimatesSurviveAFitThatPassesThroughItsRows) {
  const Table table = friedman(30, 1, 1, 40);
  const auto fitted = [&](double sigma) {
    FitOptions options = random_layer(100, sigma, compute());
    options.range = {-1, 1};
    options.normalize = false;
    return fit(table.rows(), options);
  };
  const Model sound = fitted(0x1p-12);
  const Model tiny = fitted(0x1p-30);
  EXPECT_NEAR(tiny.info().estimated_error[0] / sound.info().estimated_error[0], 1, 1e-3);
  EXPECT_NEAR(tiny.info().log_marginal_likelihood, sound.info().log_marginal_likelihood, 1e-2);
  const HostMatrix x = uniform(40, 20, 2);
  EXPECT_LE(largest_relative_difference(predict(tiny, x).deviation, predict(sound, x).deviation),
            1e-2);
  expect_error(Error::Code::numerical, "use a larger sigma",
               [&] { static_cast<void>(tiny.leave_one_out(table.rows())); });
}

TEST_P(Posterior, GradientsMatchDifferences) {
  Table table = friedman(150);
  table.y = uniform(2, 150, 3);
  for (Index row = 0; row < 150; ++row) {
    table.y(0, row) += friedman_value(&table.x(0, row));
    table.x(1, row) *= 100;
  }
  for (const FitOptions& options : {random_layer(30, 0.01), FitOptions{.hidden = 30}}) {
    const Model model = fit(table.rows(), options);
    const HostMatrix x = table.first(3).x;
    Values gradient(30);
    model.predict(x.table(), {.gradient = gradient}, {.compute = compute()});
    for (Index input = 0; input < 5; ++input) {
      const auto moved = [&](double step) {
        HostMatrix shifted = x;
        for (Index row = 0; row < 3; ++row) shifted(input, row) += step;
        return model.predict(shifted.table());
      };
      const Values above = moved(1e-5);
      const Values below = moved(-1e-5);
      for (Index at = 0; at < 6; ++at) {
        EXPECT_NEAR(gradient[at * 5 + input], (above[at] - below[at]) / 2e-5, 1e-5);
      }
    }
  }
}

/// Observing one more row must lower the variance elsewhere as their joint covariance says.
TEST_P(Posterior, CovariancePredictsWhatARowTeaches) {
  const Table table = friedman(41);
  HostMatrix pair = table.take({40, 40}).x;
  pair(0, 1) += 0.1;
  for (const Solver solver : {Solver::primal, Solver::dual}) {
    FitOptions options = random_layer(25, 0.01, compute());
    options.scale = Scale::none;
    options.solver = solver;
    const Model model = fit(table.first(40).rows(), options);
    Values c(4);
    Values deviation(2);
    model.predict(pair.table(), {.function_deviation = deviation, .covariance = c},
                  {.compute = compute()});
    EXPECT_EQ(c[1], c[2]);
    EXPECT_NEAR(std::sqrt(c[3]) / deviation[1], 1, 1e-8);

    const Values before = predict_paper(model, pair).deviation;
    const double after = predict_paper(fit(table.rows(), options), pair).deviation[1];
    const double cross = c[1] / c[0] * before[0] * before[0];
    const double expected = before[1] * before[1] - cross * cross / (before[0] * before[0] + 1e-4);
    EXPECT_NEAR(after * after / expected, 1, 1e-7);
  }
}

TEST(FunctionDeviation, MatchesTheErrorAgainstTheTrueFunction) {
  const Model model = fit(friedman(2000).rows());
  const Table truth = friedman(2000, 2, 0);
  Values mean(2000);
  Values deviation(2000);
  model.predict(truth.x.table(), {.mean = mean, .function_deviation = deviation});
  double squares = 0;
  for (Index row = 0; row < 2000; ++row)
    squares += std::pow((mean[row] - truth.y(0, row)) / deviation[row], 2);
  EXPECT_NEAR(std::sqrt(squares / 2000), 1, 0.4);
}

}  // namespace
}  // namespace gprelm::test
