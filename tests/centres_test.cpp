// `rbf` and `polynomial` with inducing points.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

FitOptions rbf_with(std::optional<Index> centres, const Compute& compute = {}) {
  return {.method = Method::rbf,
          .hidden = 20,
          .normalize = true,
          .compute = compute,
          .centres = centres};
}

class Centres : public EveryBackend {};
ON_EVERY_BACKEND(Centres);

TEST_P(Centres, OneOnEveryRowGivesTheExactKernel) {
  Table table = friedman(120);
  table.weights = uniform(1, 120, 3, 0.5, 2).values;
  const HostMatrix x = uniform(5, 30, 2, -0.2, 1.2);
  FitOptions given = rbf_with({});
  given.sigma = 0.03;
  given.lambda2 = 0.02;
  for (FitOptions options :
       {rbf_with({}), given,
        FitOptions{.method = Method::polynomial, .hidden = 20, .sigma = 1, .degree = 3}}) {
    const Model exact = fit(table.rows(), options);
    options.centres = 500;
    options.compute = compute();
    const Model model = Model::from_bytes(fit(table.rows(), options).to_bytes());
    const Info& info = model.info();
    EXPECT_EQ(info.centres, 120);
    EXPECT_EQ(info.hidden, 20);
    EXPECT_EQ(info.lambda2, exact.info().lambda2);
    EXPECT_EQ(info.degree, exact.info().degree);
    EXPECT_NEAR(info.sigma, exact.info().sigma, 1e-12);
    const double tolerance = 1e-6 * model.schema().targets.front().scale;
    for (const auto& [field, each] : {std::pair(&Outputs::mean, 1),
                                      {&Outputs::upper, 1},
                                      {&Outputs::function_deviation, 1},
                                      {&Outputs::covariance, 30}}) {
      EXPECT_LE(largest_difference(output_of(model, x, field, each, compute()),
                                   output_of(exact, x, field, each)),
                tolerance);
    }
    const auto matrices = [&](const Model& of) {
      Values values(std::size_t{30} * 50);
      of.hidden_layer(x.table(), std::span(values).first(600), host, compute());
      of.kernel_matrix(x.table(), x.table(), std::span(values).last(900), host, compute());
      return values;
    };
    EXPECT_EQ(matrices(model), matrices(exact));
  }
}

TEST_P(Centres, AStreamAnUpdateAndAMergeGiveOneFit) {
  const Table table = friedman(3000);
  const HostMatrix x = uniform(5, 30, 2);
  FitOptions options = rbf_with(96, compute());
  options.sigma = 0.01;
  options.lambda2 = 0.05;
  Chunks chunks(table, {700, 1, 333});
  const Model model = fit(chunks, options);
  EXPECT_EQ(chunks.passes, 2);
  EXPECT_EQ(model.info().route, "plain");
  const Prediction expected = predict(model, x);
  // These whiten each row in full, and take the stable route.
  const UpdateOptions how{.compute = compute()};
  const Model part = fit_like(model, table.first(1000).rows(), how);
  const Table rest = rows_from(table, 1000, 2000);
  for (const Model& other : {update(part, rest.rows(), how),
                             merge(std::vector{part, fit_like(model, rest.rows(), how)}, how)}) {
    const Prediction got = predict(other, x, {.compute = compute()});
    EXPECT_LE(largest_difference(got.mean, expected.mean), 1e-6);
    EXPECT_LE(largest_difference(got.upper, expected.upper), 1e-5);
  }
}

TEST(InducingPoints, FewPredictManyRowsWithIntervalsThatHold) {
  const Table test = friedman(3000, 2);
  const Model model = fit(friedman(12000).rows(), rbf_with(200));
  const Scores scores = score(model, test.rows());
  EXPECT_LT(scores.rmse, 1.15);
  EXPECT_NEAR(scores.coverage.value(), 0.95, 0.015);
  EXPECT_NEAR(model.info().estimated_error[0], scores.rmse.value(), 0.05);
  EXPECT_LT(model.to_bytes().size(), 1'200'000);
}

TEST(InducingPoints, ANoiselessTargetDoesNotFitRoundingErrors) {
  const Table table = make_table(300, 2, 1, [](const double* x, Random& /*random*/) {
    return std::sin(3 * x[0]) + x[1] * x[1];
  });
  const Model model = fit(table.rows(), {.method = Method::polynomial, .centres = 30});
  EXPECT_GT(std::ranges::min(output_of(model, uniform(2, 200, 2), &Outputs::function_deviation, 1)),
            0);
}

TEST(InducingPoints, TheyClassifyAndCrossValidate) {
  FitOptions options = rbf_with(30);
  options.schema = class_schema();
  const Table test = sectors(500, 2);
  const Model exact = fit(sectors(400).rows(), {.schema = class_schema(), .method = Method::rbf});
  EXPECT_GT(score(fit(sectors(400).rows(), options), test.rows()).accuracy,
            score(exact, test.rows()).accuracy.value() - 0.03);

  // Each fold has a centre on every row, so each point of the grid is the exact kernel's.
  ValidationOptions grid{rbf_with({}), 2, 1, {}, {0.01, 0.3}, {0.01, 0.1}};
  const Validation expected = cross_validate(friedman(100).rows(), grid);
  grid.fit.centres = 50;
  const Validation got = cross_validate(friedman(100).rows(), grid);
  for (std::size_t at = 0; at < 4; ++at) {
    EXPECT_NEAR(got.trials.at(at).test.rmse.value(), expected.trials.at(at).test.rmse.value(),
                1e-6);
  }
}

TEST(InducingPoints, TheyLiftTheLimitOnMemory) {
  const Table table = friedman(6000);
  FitOptions options = rbf_with({}, {.device = "cpu", .memory = Index{64} << 20});
  expect_error(Error::Code::memory, "give centres", [&] { fit(table.rows(), options); });
  options.centres = 64;
  EXPECT_EQ(fit(table.rows(), options).info().rows, 6000);
}

TEST(InducingPoints, WrongOptionsAreRefused) {
  const Table table = friedman(50);
  const auto refused = [&](const char* words, const FitOptions& options) {
    expect_error(Error::Code::option, words, [&] { fit(table.rows(), options); });
  };
  refused("centres applies only", {.centres = 10});
  refused("centres is 0", rbf_with(0));
  refused("too large for centres", {.method = Method::polynomial, .degree = 100, .centres = 5});
  FitOptions fast = rbf_with(5);
  fast.precision = Precision::fast;
  const Model model = fit(table.rows(), fast);
  EXPECT_EQ(model.info().precision, "float64");
  EXPECT_EQ(model.info().warnings.size(), 1);
  expect_error(Error::Code::data, "its centres", [&] {
    merge(std::vector{model, fit(table.rows(), rbf_with(6))});
  });
}

}  // namespace
}  // namespace gprelm::test
