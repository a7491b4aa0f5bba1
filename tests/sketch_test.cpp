// `Variance::sketched`, beside the exact variance.

#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

constexpr Index nodes = 300;

/// Rough enough that leverages are a good part of the intervals.
FitOptions rough_layer() {
  return {.layer = Layer::random,
          .hidden = nodes,
          .sigma = 0.01,
          .range = {{-6, 6}},
          .normalize = false};
}

class Sketches : public EveryBackend {
 protected:
  static Prediction sketched(const Model& model, const HostMatrix& x,
                             Interval interval = Interval::calibrated) {
    return predict(model, x,
                   {.interval = interval, .compute = compute(), .variance = Variance::sketched});
  }
  Table table = friedman(1500);
  Model model = fit(table.rows(), rough_layer());
  HostMatrix fresh = uniform(5, 1000, 7, -0.05, 1.05);
};
ON_EVERY_BACKEND(Sketches);

TEST_P(Sketches, EstimateEachVarianceWithTheStatedError) {
  for (const HostMatrix& x : {fresh, uniform(5, 1000, 8, -3, 4)}) {
    const Prediction exact = predict_paper(model, x);
    const Prediction got = sketched(model, x, Interval::paper);
    EXPECT_LE(largest_difference(got.mean, exact.mean), 1e-8);
    Values ratios;
    for (Index row = 0; row < x.cols; ++row)
      ratios.push_back(std::pow(got.deviation[row] / exact.deviation[row], 2));
    const detail::Moments seen = detail::moments_of(ratios);
    EXPECT_NEAR(seen.mean, 1, 0.05);
    EXPECT_NEAR(std::sqrt(seen.squared_deviations / seen.count), std::sqrt(2.0 / 96 - 2.0 / nodes),
                0.03);
  }
}

TEST_P(Sketches, KeepTheIntervalsAndNearlyAllTheFlags) {
  const Prediction exact = predict(model, fresh);
  const Prediction got = sketched(model, fresh);
  double width = 0;
  double flagged = 0;
  double both = 0;
  for (Index row = 0; row < fresh.cols; ++row) {
    width += (got.upper[row] - got.lower[row]) / (exact.upper[row] - exact.lower[row]) / 1000;
    flagged += exact.novel[row];
    both += exact.novel[row] * got.novel[row];
  }
  EXPECT_NEAR(width, 1, 0.01);
  ASSERT_GT(flagged, 40);
  EXPECT_GE(both, 0.95 * flagged);
  EXPECT_LE(got.novel_fraction(), 2 * exact.novel_fraction());
}

TEST_P(Sketches, AreTheSameForOneRowOnTheCpuAndInAnExport) {
  const Prediction batch = sketched(model, fresh);
  double upper = 0;
  std::string device;
  model.predict(fresh.table().slice(5, 1), {.upper = {&upper, 1}, .computed_on = &device},
                {.variance = Variance::sketched});
  EXPECT_NEAR(upper, batch.upper[5], 1e-8);
  EXPECT_EQ(device, "cpu");
  model.predict(fresh.table().slice(5, 1), {.upper = {&upper, 1}, .computed_on = &device},
                {.compute = compute()});
  EXPECT_EQ(device, compute().device == "cpu" ? "cpu" : "cuda:0");

  const Scratch scratch;
  model.export_to(scratch.path / "export");
  EXPECT_LE(
      largest_difference(sketched(Model::load(scratch.path / "export"), fresh).upper, batch.upper),
      2e-3);
}

TEST_P(Sketches, FollowAnUpdateOfOneRow) {
  const Prediction before = sketched(model, fresh, Interval::paper);
  const Model updated = update(model, rows_from({fresh, uniform(1, 1000, 9, 10, 20)}, 0, 1).rows());
  const Prediction after = sketched(updated, fresh, Interval::paper);
  EXPECT_LT(after.deviation[0], before.deviation[0]);
  EXPECT_LE(largest_difference(
                after.deviation,
                sketched(Model::from_bytes(updated.to_bytes()), fresh, Interval::paper).deviation),
            1e-8);
}

TEST_P(Sketches, GiveWayToTheExactVarianceWhereTheySaveLittle) {
  FitOptions dual = rough_layer();
  dual.solver = Solver::dual;
  for (const FitOptions& options : {random_layer(200, 0.01), dual}) {
    const Model other = fit(table.first(200).rows(), options);
    EXPECT_EQ(sketched(other, fresh).upper, predict(other, fresh, {.compute = compute()}).upper);
  }
  Values deviation(2);
  Values covariance(4);
  model.predict(fresh.table().slice(0, 2),
                {.function_deviation = deviation, .covariance = covariance},
                {.compute = compute(), .variance = Variance::sketched});
  EXPECT_NEAR(deviation[0] * deviation[0] / covariance[0], 1, 1e-9);
}

}  // namespace
}  // namespace gprelm::test
