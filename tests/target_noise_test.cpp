// A sigma for each target.

#include <cmath>

#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

/// A precise target and a very noisy one.
Table two_targets(Index rows, std::uint64_t seed) {
  Table table{uniform(2, rows, seed), {2, rows}};
  Random random(seed, Random::Purpose::data, 1);
  for (Index row = 0; row < rows; ++row) {
    table.y(0, row) = std::sin(5 * table.x(0, row)) * table.x(1, row) + 0.003 * random.normal();
    table.y(1, row) = table.x(0, row) + 3 * random.normal();
  }
  return table;
}

Values column(const Values& both, Index target) {
  Values own;
  for (auto at = static_cast<std::size_t>(target); at < both.size(); at += 2)
    own.push_back(both[at]);
  return own;
}

Table only(const Table& table, Index target) {
  Table result{table.x, {1, table.size()}};
  result.y.values = column(table.y.values, target);
  return result;
}

double error_of(const Model& model, const Table& test, Index target) {
  const Values mean = column(model.predict(test.x.table()), target);
  double squares = 0;
  for (Index row = 0; row < test.size(); ++row)
    squares += std::pow(mean[row] - test.y(target, row), 2);
  return std::sqrt(squares / static_cast<double>(test.size()));
}

class TargetNoise : public EveryBackend {};
ON_EVERY_BACKEND(TargetNoise);

TEST_P(TargetNoise, NeitherTargetHarmsTheOther) {
  const Table table = two_targets(800, 1);
  const Table test = two_targets(2000, 2);
  const FitOptions options{.hidden = 96, .compute = compute()};
  const Model both = Model::from_bytes(fit(table.rows(), options).to_bytes());
  const Model updated = update(both, two_targets(800, 3).rows(), {.compute = compute()});
  EXPECT_LT(100 * both.info().target_sigmas.at(0), both.info().target_sigmas.at(1));
  EXPECT_LT(100 * updated.info().target_sigmas.at(0), updated.info().target_sigmas.at(1));
  const Prediction got = predict(both, test.x, {.compute = compute()});
  for (const Index target : {0, 1}) {
    const double alone = rmse(fit(only(table, target).rows(), {.hidden = 96}), only(test, target));
    EXPECT_LT(error_of(both, test, target), (target == 0 ? 1.15 : 1.01) * alone);
    EXPECT_LT(error_of(updated, test, target), (target == 0 ? 1.15 : 1.01) * alone);
    double covered = 0;
    for (Index at = target; at < 2 * test.size(); at += 2) {
      covered += got.lower[at] <= test.y.values[at] && test.y.values[at] <= got.upper[at] ? 1 : 0;
    }
    EXPECT_NEAR(covered / 2000, 0.95, 0.04);
  }
}

TEST_P(TargetNoise, EachTargetHasThePosteriorOfItsOwnSigma) {
  const Table table = two_targets(300, 1);
  const Model both = fit(table.rows(), {.hidden = 24,
                                        .compute = compute(),
                                        .precision = Precision::float64,
                                        .nodes = {NodeKind::ridge}});
  const HostMatrix x = uniform(2, 5, 2);
  for (const Index target : {0, 1}) {
    // The same layer and rows, with one given sigma for both.
    EditedFile file(both);
    file.description.erase("target_noise");
    file.description["training"]["automatic_sigma"] = false;
    file.description["posteriors"][0]["sigma"] = both.info().target_sigmas.at(target);
    const Model expected = fit_like(file.load(), table.rows(), {.compute = on_cpu});
    for (const auto field : {&Outputs::mean, &Outputs::function_deviation}) {
      EXPECT_LE(largest_difference(column(output_of(both, x, field, 2, compute()), target),
                                   column(output_of(expected, x, field, 2), target)),
                1e-6);
    }
    EXPECT_LE(largest_difference(column(predict_paper(both, x, compute()).deviation, target),
                                 column(predict_paper(expected, x).deviation, target)),
              1e-6);
    EXPECT_LE(largest_difference(
                  std::span<const double>(output_of(both, x, &Outputs::covariance, 10, compute()))
                      .subspan(25 * target, 25),
                  std::span<const double>(output_of(expected, x, &Outputs::covariance, 10))
                      .subspan(25 * target, 25)),
              1e-6);
    EXPECT_LE(largest_difference(column(both.leave_one_out(table.rows(), compute()), target),
                                 column(expected.leave_one_out(table.rows()), target)),
              1e-5);
  }
}

}  // namespace
}  // namespace gprelm::test
