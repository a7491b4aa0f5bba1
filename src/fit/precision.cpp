#include "fit/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "backend/cpu.hpp"
#include "base/method.hpp"
#include "features/kernel_group.hpp"
#include "fit/left_out.hpp"

namespace gprelm::detail {
namespace {

/// The noise that the fit will probably end with, if there is any way to tell.
std::optional<double> expected_noise(const Problem& problem, int lowest) {
  if (problem.sigma) return *problem.sigma * *problem.sigma;
  if (!problem.exponent) return std::nullopt;
  // The layer's last nodes may lower it by an exponent.
  return std::ldexp(problem.trace, std::max(*problem.exponent - 1, lowest));
}

/// A low estimate for the table that `sample` is from. If its rows took m inputs evenly, about
/// n^2 / 2m of n rows would repeat another's. Inputs within about a rounding step count as one.
double distinct_inputs(const Network& network, const Sample& sample) {
  constexpr Index most_rows = 4096;
  HostMatrix cells =
      sample.first(most_rows).encoded(cpu::serial(), network.inputs, {}, network.effects).x;
  // The offset keeps round numbers off the cells' edges.
  for (double& value : cells.values) value = std::floor(value * 0x1p12 + 0.3183099);
  std::vector<std::uint64_t> keys(static_cast<std::size_t>(cells.cols));
  const Rows inputs{.x = cells.table()};
  for (Index row = 0; row < cells.cols; ++row) keys[row] = keyed_row(inputs, row, 0).key;
  std::ranges::sort(keys);
  const auto repeats = static_cast<double>(std::ranges::unique(keys).size());
  const auto size = static_cast<double>(cells.cols);
  return (size - repeats) * std::max(1.0, size / (2 * repeats + 1));
}

/// See `RoundingBound::harmless`. A row that is left out is as a new one to the fit.
double excess_leverage(const Sample& rows, const Residuals& residuals) {
  const double count = rows.total_count();
  const double mean_weight = rows.total_weight() / count;
  double sum = 0;
  for (Index row = 0; row < rows.size(); ++row) {
    const double divisor = divisor_for_one(rows, row, residuals);
    sum += rows.counts[row] * std::max(0.0, mean_weight * residuals.leverage[row] / divisor - 1);
  }
  return sum / count;
}

}  // namespace

bool prefers_fast(const FitOptions& options) {
  return options.precision == Precision::fast ||
         (options.precision == Precision::automatic && options.layer == Layer::grown &&
          !uses_kernel(options.method));
}

RoundingBound bound_of(const Problem& problem, const Network& network, const Sample& sample) {
  const auto rows = static_cast<double>(problem.rows);
  const double distinct = rows * static_cast<double>(sample.size()) / sample.total_count();
  return {.rows = rows,
          .distinct_rows = distinct,
          .distinct_inputs = std::min(distinct, distinct_inputs(network, sample)),
          .trace = problem.trace,
          .nodes = rounded_features(network),
          .automatic_sigma = !problem.sigma};
}

Rounding measure_rounding(Job& job, const Network& network, const Sample& sample) {
  // The copies of a row come one at a time.
  std::vector<double> each(sample.weights.size());
  std::ranges::transform(sample.weights, sample.counts, each.begin(), std::divides());
  Rows rows = sample.rows();
  rows.weights.data = each.data();
  return measure_rounding(job, network, rows);
}

double plain_trace(const GramFactor& gram_factor, double trace, int lowest) {
  return gram_factor.rounded.coarsest ? std::ldexp(trace, lowest - lowest_plain_exponent) : trace;
}

bool rounding_is_harmless(Job& job, const Network& network, const RoundingBound& bound,
                          const Sample& kept, Solution& solution) {
  const Posterior& posterior = solution.posterior;
  if (!posterior.gram_factor.rounded.coarsest) return true;
  if (!bound.harmless(job.backend(), posterior, 0)) return false;
  if (kept.size() == 0) return true;
  report_progress("calibrating", 0, 1);
  solution.residuals = residuals_of(job, network, posterior, kept.rows(), kept.counts);
  const double excess = excess_leverage(kept, *solution.residuals);
  return excess == 0 || bound.harmless(job.backend(), posterior, excess);
}

std::optional<Solution> solve_fast(Job& job, const Network& network, const Survey& survey,
                                   const FitOptions& options, const Problem& problem,
                                   const Sample& kept, const FastAttempt& attempt) {
  if (!prefers_fast(options)) return std::nullopt;
  const bool asked = options.precision == Precision::fast;
  if (problem.sigma == 0.0) {
    if (asked) warn_of_pseudo_inverse(job);
    return std::nullopt;
  }
  if (has_centres(network)) {
    if (asked) warn_of_centres(job);
    return std::nullopt;
  }
  // A process's variance is a small difference, which rounding would swamp.
  if (!asked && kernel_group(network) != nullptr) return std::nullopt;
  // So few rows take no time, and say little of the noise that an update will find.
  if (!asked && problem.rows < 256) return std::nullopt;
  // Left to itself, fast precision looks for sigma over the same range as float64 would.
  const int lowest = asked || problem.sigma ? lowest_fast_exponent : lowest_plain_exponent;
  const double least_noise = std::ldexp(problem.trace, lowest);
  std::optional<double> noise = expected_noise(problem, lowest);
  if (!asked && noise.value_or(0) < least_noise) return std::nullopt;

  const RoundingBound bound = bound_of(problem, network, survey.sample);
  Rounding rounding = measure_rounding(job, network, survey.sample);
  // The CPU gains nothing from 8 bits, and a GPU's time goes on products only if rows are many.
  int least_bits = problem.rows >= (Index{1} << 18) ? 8 : 12;
  for (;;) {
    const auto bits = noise ? bound.choose_bits(rounding, *noise, least_bits) : std::nullopt;
    if (!bits && !asked) return std::nullopt;
    rounding.bits = bits.value_or(bit_choices.back());
    Solution solution = attempt(rounding, lowest);
    noise = solution.posterior.noise;
    // An automatic sigma that wants to be smaller still is a case for the stable route.
    const bool held_up = asked ? !problem.sigma && *noise <= least_noise : solution.cut_short;
    if (!held_up && rounding_is_harmless(job, network, bound, kept, solution)) return solution;
    if (held_up || rounding.bits == bit_choices.back()) {
      if (!asked) return std::nullopt;
      warn_of_rounding(job, solution);
      return solution;
    }
    least_bits = rounding.bits + 1;
  }
}

void warn_of_pseudo_inverse(Job& job) {
  job.warn("fast precision does not apply to sigma 0, the pseudo-inverse, which took float64");
}

void warn_of_centres(Job& job) {
  job.warn("fast precision does not apply to centres, which took float64");
}

void warn_of_rounding(Job& job, const Solution& solution) {
  job.warn(fmt::format(
      "sigma = {:.3g} is too small for fast precision: rounding may have moved the predictions by "
      "more than {:.0f}% of their error, or spoilt their variances; use precision float64",
      solution.sigma, 100 * RoundingBound::harmless_movement));
}

}  // namespace gprelm::detail
