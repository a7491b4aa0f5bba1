// What optimisers ask for: the deviation's gradient, and joint draws.

#include <algorithm>
#include <cmath>

#include "gprelm/gprelm.h"
#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

/// Its second target, if it has one, is far noisier than the first.
Table hill(Index rows, Index targets = 1) {
  Table table{uniform(2, rows, 1), {targets, rows}};
  Random random(1, Random::Purpose::data, 1);
  for (Index row = 0; row < rows; ++row) {
    for (Index target = 0; target < targets; ++target) {
      table.y(target, row) = 50 + 9 * std::sin(4 * table.x(0, row)) * table.x(1, row) +
                             (target == 0 ? 0.3 : 20) * random.normal();
    }
  }
  return table;
}

/// One of each form of posterior, and of each kernel.
std::vector<Model> assorted_models() {
  const Table few = hill(20);
  const FitOptions rbf{.method = Method::rbf, .hidden = 8, .sigma = 0.1, .lambda2 = 0.3};
  const FitOptions cubic{.method = Method::polynomial, .hidden = 8, .sigma = 0.5, .degree = 3};
  FitOptions linear = cubic;
  linear.degree = 1;
  const auto with_centres = [](FitOptions options) {
    options.centres = 3;
    return options;
  };
  const Table kink = make_table(
      20, 2, 1, [](const double* x, Random& /*random*/) { return std::abs(x[0] - 0.5) + x[1]; });
  std::vector models{fit(hill(60).rows()), fit(kink.rows()), fit(hill(80, 2).rows())};
  for (const FitOptions& options :
       {FitOptions{}, random_layer(12, 0.01), FitOptions{.sigma = 0.1, .solver = Solver::dual}, rbf,
        cubic, linear, with_centres(rbf), with_centres(cubic), with_centres(linear)}) {
    models.push_back(fit(few.rows(), options));
  }
  return models;
}

class OptimiserOutputs : public EveryBackend {};
ON_EVERY_BACKEND(OptimiserOutputs);

TEST_P(OptimiserOutputs, GradientsAreThoseOfFiniteDifferences) {
  constexpr double step = 1e-4;
  const HostMatrix x = uniform(2, 5, 2, -0.2, 1.2);
  for (int number = 0; const Model& model : assorted_models()) {
    const Index outputs = model.info().outputs;
    for (const auto& [value, gradient] :
         {std::pair(&Outputs::mean, &Outputs::gradient),
          {&Outputs::function_deviation, &Outputs::deviation_gradient}}) {
      Values expected(static_cast<std::size_t>(10 * outputs));
      for (const Index input : {0, 1}) {
        for (const double move : {step, -step}) {
          HostMatrix moved = x;
          for (Index row = 0; row < 5; ++row) moved(input, row) += move;
          const Values values = output_of(model, moved, value, outputs);
          for (Index at = 0; at < 5 * outputs; ++at)
            expected[2 * at + input] += values[at] / (2 * move);
        }
      }
      const double size = std::ranges::max(expected) - std::ranges::min(expected);
      EXPECT_LE(largest_difference(output_of(model, x, gradient, 2 * outputs, compute()), expected),
                1e-5 * size)
          << number;
      HostMatrix first(2, 1);
      first.values = {x(0, 0), x(1, 0)};
      EXPECT_LE(largest_difference(output_of(model, first, gradient, 2 * outputs),
                                   std::span(expected).first(2 * outputs)),
                1e-5 * size)
          << number;
    }
    ++number;
  }
}

TEST_P(OptimiserOutputs, DrawsHaveTheMeanAndTheCovariance) {
  constexpr Index count = 4000;
  HostMatrix x = uniform(2, 4, 2, -0.2, 1.2);
  for (const Index input : {0, 1}) x(input, 3) = x(input, 0);  // The covariance is singular.
  for (int number = 0; const Model& model : assorted_models()) {
    const Index outputs = model.info().outputs;
    Values mean(4 * outputs);
    Values covariance(16 * outputs);
    Values draws(4 * outputs * count);
    model.predict(x.table(), {.mean = mean, .covariance = covariance, .draws = draws},
                  {.compute = compute()});
    for (Index output = 0; output < outputs; ++output) {
      const double* own = &covariance[16 * output];
      const auto standard = [&](Index draw, Index row) {
        return (draws[(output * count + draw) * 4 + row] - mean[row * outputs + output]) /
               std::sqrt(own[5 * row]);
      };
      for (Index pair = 0; pair < 16; ++pair) {
        const Index i = pair / 4;
        const Index j = pair % 4;
        double sum = 0;
        double products = 0;
        for (Index draw = 0; draw < count; ++draw) {
          sum += standard(draw, i) / count;
          products += standard(draw, i) * standard(draw, j) / count;
        }
        EXPECT_NEAR(sum, 0, 0.07) << number;
        EXPECT_NEAR(products, own[pair] / std::sqrt(own[5 * i] * own[5 * j]), 0.1) << number;
      }
      EXPECT_NEAR(standard(0, 0), standard(0, 3), 0.01) << number;
    }
    ++number;
  }
}

TEST_P(OptimiserOutputs, TheSeedDecidesTheDraws) {
  const Model model = fit(hill(20).rows());
  const HostMatrix x = uniform(2, 30, 2);
  const auto draws = [&](Index count, const PredictOptions& options) {
    Values values(static_cast<std::size_t>(30 * count));
    model.predict(x.table(), {.draws = values}, options);
    values.resize(30);
    return values;
  };
  const Values expected = draws(1, {.compute = on_cpu, .seed = 5});
  EXPECT_LE(largest_difference(draws(3, {.compute = compute(), .seed = 5}), expected), 1e-5);
  EXPECT_GT(largest_difference(draws(1, {.compute = compute(), .seed = 6}), expected), 0.01);
}

TEST(OptimiserRequests, WrongOnesAreRefused) {
  const HostMatrix x = uniform(2, 4, 2);
  Values values(24);
  const Model classes = fit(sectors(60).rows(), {.schema = class_schema(), .hidden = 8});
  expect_error(Error::Code::option, "draws does not apply to classes",
               [&] { classes.predict(x.table(), {.draws = values}); });
  expect_error(Error::Code::option, "deviation_gradient does not apply to classes",
               [&] { classes.predict(x.table(), {.deviation_gradient = values}); });
  const Model model = fit(hill(10).rows());
  for (const std::size_t size : {3, 9}) {
    expect_error(Error::Code::data, "outputs.draws has room",
                 [&] { model.predict(x.table(), {.draws = std::span(values).first(size)}); });
  }
}

TEST(OptimiserRequests, CGivesWhatCppDoes) {
  const Table table = hill(15);
  const HostMatrix x = uniform(2, 4, 2);
  Values expected_draws(12);
  Values expected_slopes(8);
  fit(table.rows(), {.seed = 3})
      .predict(x.table(), {.deviation_gradient = expected_slopes, .draws = expected_draws},
               {.seed = 3});

  const auto view = [](const HostMatrix& matrix) {
    return gprelm_view{matrix.values.data(), matrix.cols, matrix.rows, 0, 0, 0, 0};
  };
  const gprelm_rows rows{view(table.x), view(table.y), {}};
  const gprelm_view points = view(x);
  Values draws(12);
  Values slopes(8);
  const std::array outputs{gprelm_output{GPRELM_DRAWS, draws.data(), 12},
                           gprelm_output{GPRELM_DEVIATION_GRADIENT, slopes.data(), 8}};
  gprelm_options* options = nullptr;
  gprelm_model* model = nullptr;
  ASSERT_EQ(gprelm_options_create(&options), GPRELM_OK);
  EXPECT_EQ(gprelm_options_set(options, "seed", "3"), GPRELM_OK);
  EXPECT_EQ(gprelm_fit(&rows, options, &model), GPRELM_OK);
  EXPECT_EQ(gprelm_predict(model, &points, options, outputs.data(), 2), GPRELM_OK);
  gprelm_model_free(model);
  gprelm_options_free(options);
  EXPECT_EQ(draws, expected_draws);
  EXPECT_EQ(slopes, expected_slopes);
}

}  // namespace
}  // namespace gprelm::test
