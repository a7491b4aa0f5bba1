#include "fit/weights.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

/// Whether the rows below a weight lie within the range of the others, but for a few.
bool lie_among_heavier_rows(const Sample& sample, double weight) {
  constexpr double margin = 0.1;
  std::vector<Index> heavier;
  for (Index row = 0; row < sample.size(); ++row) {
    if (sample.precision(row) >= weight) heavier.push_back(row);
  }
  const HostMatrix x = sample.take(heavier).x;
  for (Index col = 0; col < x.rows; ++col) {
    const Moments range = summarise(x.table(), {}, col, 0, x.cols, 1);
    const double reach = margin * (range.high - range.low);
    Index outside = 0;
    for (Index row = 0; row < sample.size(); ++row) {
      outside +=
          sample.x(col, row) < range.low - reach || sample.x(col, row) > range.high + reach ? 1 : 0;
    }
    if (20 * outside > sample.size() - x.cols) return false;
  }
  return true;
}

}  // namespace

double least_weight_in(const Survey& survey) {
  // Less light rows may be all that is known of some region. They add nothing only where many far
  // heavier ones cover the same ground.
  constexpr Index many_rows = 100;
  constexpr double far_lighter = 2e-6;
  const double least = negligible_weight * survey.weights.high;
  const Sample& sample = survey.sample;
  if (sample.size() <= many_rows || survey.weights.low >= far_lighter * survey.weights.high)
    return least;
  std::vector<double> weights(sample.counts.size());
  for (Index row = 0; row < sample.size(); ++row) weights[row] = sample.precision(row);
  std::ranges::nth_element(weights, weights.begin() + many_rows - 1, std::greater());
  const double light = far_lighter * weights[many_rows - 1];
  return light > least && lie_among_heavier_rows(sample, light) ? light : least;
}

void warn_of_negligible_rows(Job& job, Index rows, double least_weight) {
  if (rows == 0) return;
  job.warn(
      fmt::format("rows whose weight is below {:.2g} weigh nothing beside the heavier ones, and "
                  "were left out: {} of them; "
                  "if they should count, make the weights more even",
                  least_weight, rows));
}

void warn_of_uneven_weights(Job& job, const Moments& weights) {
  constexpr double least_fraction = 0.2;
  // Kish's effective number of rows.
  const double effective = weights.count / (1 + weights.squared_deviations / weights.count /
                                                    weights.mean / weights.mean);
  if (effective >= least_fraction * weights.count) return;
  job.warn(
      fmt::format("nearly all the weight is on about {:.0f} of the {:.0f} rows, so the error "
                  "estimate and the calibration hold only if "
                  "the weights are true precisions; otherwise leave the light rows out, or use "
                  "forget to fade old ones",
                  effective, weights.count));
}

}  // namespace gprelm::detail
