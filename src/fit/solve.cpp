#include "fit/solve.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "features/kernel_group.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/noise.hpp"

namespace gprelm::detail {
namespace {

/// An automatic sigma stays well clear of `lowest_stable_exponent`.
constexpr int lowest_chosen_exponent = -72;

}  // namespace

bool Problem::suits_plain() const {
  return !sigma || *sigma * *sigma >= std::ldexp(trace, lowest_plain_exponent);
}

double least_noise_of(const Network& network, double mean_weight) {
  const KernelGroup* group = kernel_group(network);
  return group == nullptr ? 0 : group->prior().least_noise * mean_weight;
}

Problem problem_of(const Survey& survey, const Network& network, const FitOptions& options,
                   std::optional<int> exponent) {
  // An exponent is relative to the rows' weight, and growth saw only the sample's.
  const double fraction = survey.sample.total_weight() / survey.total_weight();
  if (exponent) *exponent += static_cast<int>(std::lround(std::log2(fraction)));
  return {static_cast<Index>(survey.weights.count),
          survey.total_weight() * network.row_trace(),
          survey.observations(),
          network.outputs(),
          options.sigma,
          exponent,
          takes_sigma_for_each_target(options, survey.schema),
          least_noise_of(network, survey.weights.mean)};
}

double NoiseSolver::at(int exponent) const { return std::ldexp(problem_.trace, exponent); }

Solution NoiseSolver::solve(const PlainSystem& system, int lowest) {
  const bool too_small = problem_.sigma && asked() < at(lowest);
  Posterior posterior = too_small ? system.solve(at(lowest)) : choose(lowest, system.solver());
  posterior.gram_factor.plain_trace = plain_trace(posterior.gram_factor, problem_.trace, lowest);
  return finish(posterior);
}

Solution NoiseSolver::solve(DualSystem system) {
  Posterior posterior =
      choose(lowest_plain_exponent, [&](double noise) { return system.solve(noise); });
  system.complete(posterior);
  if (!problem_.suits_plain()) {
    // The trace bounds the largest eigenvalue, and the noise the smallest.
    const double condition = problem_.trace / posterior.noise;
    job_.warn(fmt::format(
        "the dual system's condition number is up to {:.1e}, which leaves about {:.0f} digits; "
        "the primal solver is accurate at this sigma",
        condition, digits_left(condition)));
  }
  return finish(posterior);
}

Solution NoiseSolver::solve(const GramFactor& gram_factor) {
  if (problem_.sigma == 0.0) return pseudo_inverse(gram_factor);
  // Taking ridge off leaves the same errors as summing that much plainly.
  const double rounded = (gram_factor.plain_trace + gram_factor.ridge) / problem_.trace;
  // The allowance keeps a negligible ridge from costing a whole exponent.
  const auto lowest = static_cast<int>(clip(
      std::ceil(std::log2(rounded) - 1e-3) + lowest_plain_exponent, lowest_chosen_exponent, 0));
  // Rounded rows get the jitter that they would get in a plain fit.
  const double least = std::max(at(lowest_stable_exponent),
                                gram_factor.rounded.coarsest && problem_.sigma
                                    ? std::ldexp(gram_factor.plain_trace, lowest_plain_exponent)
                                    : 0);
  Solution solution = finish(choose(lowest, [&](double noise) {
    return solve_factor(job_.backend(), gram_factor, std::max(noise, least));
  }));
  solution.stable = true;
  return solution;
}

/// Its leverages, which calibration needs, are those of a ridge as large as its tolerance.
Solution NoiseSolver::pseudo_inverse(const GramFactor& gram_factor) {
  Backend& backend = job_.backend();
  report_progress("solving", 0, 1);
  const Spectrum spectrum(backend, gram_factor, problem_.rows);
  Posterior posterior =
      solve_factor(backend, gram_factor, std::max(spectrum.negligible(), gram_factor.ridge));
  HostMatrix coefficients(gram_factor.factor.rows, problem_.outputs);
  spectrum.coefficients(0, coefficients.view());
  posterior.coefficients = clone(backend, borrow(backend, coefficients.view()));
  return {.posterior = posterior, .stable = true};
}

Posterior NoiseSolver::choose(int lowest, const SolveAt& solve_at) {
  const SolveAt reporting(SolveAt::Batch([&](std::span<const double> noises) {
    report_progress("solving", 0, 1);
    return solve_at.batch(noises);
  }));
  if (problem_.sigma) return reporting(asked());
  if (problem_.least_noise > at(lowest))
    lowest = std::min(std::ilogb(problem_.least_noise / problem_.trace), 0);
  const NoiseSearch search{problem_.trace, problem_.observations, problem_.outputs, lowest,
                           problem_.most_precise};
  // A kernel group's hint is the noise of the rows that have nodes, which others may far exceed.
  const int stride = cut_short_ || problem_.least_noise > 0 ? 4 : 1;
  const NoiseChoice choice = problem_.exponent
                                 ? walk_noise(search, *problem_.exponent, reporting, stride)
                                 : scan_noise(search, reporting);
  problem_.exponent = choice.exponent;
  cut_short_ = choice.cut_short;
  return choice.posterior;
}

Solution NoiseSolver::finish(const Posterior& posterior) {
  const double jitter = problem_.sigma ? posterior.noise - asked() : 0;
  if (jitter > 0) {
    job_.warn(
        fmt::format("sigma = {:.3g} is too small to compute with, so a jitter of {:.3g} was "
                    "added to its square",
                    *problem_.sigma, jitter));
  }
  return {.posterior = posterior,
          .sigma = problem_.sigma.value_or(std::sqrt(posterior.noise)),
          .jitter = jitter,
          .cut_short = cut_short_};
}

}  // namespace gprelm::detail
