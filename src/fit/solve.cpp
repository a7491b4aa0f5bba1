#include "fit/solve.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "fit/precision.hpp"
#include "posterior/dual.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/noise.hpp"
#include "posterior/primal.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {
namespace {

/// An automatic sigma stays well clear of `lowest_stable_exponent`.
constexpr int lowest_chosen_exponent = -72;

/// Solves a system at the sigma given, or at the most likely one.
class Solve {
 public:
  Solve(Job& job, const Problem& problem) : job_(job), problem_(problem) {}

  /// Whether a Gram matrix can be formed plainly, in either form. For an automatic sigma that is
  /// a guess, which `settled` confirms.
  [[nodiscard]] bool suits_plain() const {
    return !problem_.sigma || asked() >= at(lowest_plain_exponent);
  }

  [[nodiscard]] bool settled() const { return !cut_short_; }

  Solution plain(const PlainSystem& system, int lowest = lowest_plain_exponent) {
    const bool too_small = problem_.sigma && asked() < at(lowest);
    Posterior posterior = too_small ? system.solve(at(lowest)) : choose(lowest, system.solver());
    posterior.gram_factor.plain_trace = plain_trace(posterior.gram_factor, problem_.trace, lowest);
    return finish(posterior);
  }

  Solution dual(DualSystem system) {
    Posterior posterior =
        choose(lowest_plain_exponent, [&](double noise) { return system.solve(noise); });
    system.complete(posterior);
    if (!suits_plain()) {
      // The trace bounds the largest eigenvalue, and the noise the smallest.
      const double condition = problem_.trace / posterior.noise;
      job_.warn(fmt::format(
          "the dual system's condition number is up to {:.1e}, which leaves about {:.0f} digits; "
          "the primal solver is accurate at this sigma",
          condition, digits_left(condition)));
    }
    return finish(posterior);
  }

  Solution stable(const GramFactor& gram_factor) {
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

 private:
  [[nodiscard]] double asked() const { return *problem_.sigma * *problem_.sigma; }
  [[nodiscard]] double at(int exponent) const { return std::ldexp(problem_.trace, exponent); }

  /// Its leverages, which calibration needs, are those of a ridge as large as its tolerance.
  Solution pseudo_inverse(const GramFactor& gram_factor) {
    Backend& backend = job_.backend();
    job_.report("solving", 0, 1);
    const Spectrum spectrum(backend, gram_factor, problem_.rows);
    Posterior posterior =
        solve_factor(backend, gram_factor, std::max(spectrum.negligible(), gram_factor.ridge));
    HostMatrix coefficients(gram_factor.factor.rows, problem_.outputs);
    spectrum.coefficients(0, coefficients.view());
    posterior.coefficients = clone(backend, borrow(backend, coefficients.view()));
    return {.posterior = posterior, .stable = true};
  }

  Posterior choose(int lowest, const SolveAt& solve_at) {
    const SolveAt reporting(SolveAt::Batch([&](std::span<const double> noises) {
      job_.report("solving", 0, 1);
      return solve_at.batch(noises);
    }));
    if (problem_.sigma) return reporting(asked());
    const NoiseSearch search{problem_.trace, problem_.observations, problem_.outputs, lowest};
    const NoiseChoice choice =
        problem_.exponent ? walk_noise(search, *problem_.exponent, reporting, cut_short_ ? 4 : 1)
                          : scan_noise(search, reporting);
    problem_.exponent = choice.exponent;
    cut_short_ = choice.cut_short;
    return choice.posterior;
  }

  Solution finish(const Posterior& posterior) {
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

  Job& job_;
  Problem problem_;
  bool cut_short_ = false;
};

PlainSystem plain_system(Job& job, const Network& network, Source& source, const Survey& survey,
                         const Rounding* rounding) {
  require_primal_room(job, network);
  if (rounding == nullptr) return {job, network, source, survey.all_rows, "fitting"};
  return {job, network, rounded_gram(job, network, *rounding, source, survey.all_rows, "fitting")};
}

}  // namespace

double primal_values(Index nodes, Index inputs, Index outputs) {
  // The stable route's sample and its QR are the peak: about ten square matrices.
  const auto size = static_cast<double>(nodes + 1 + outputs);
  return size * (10 * size + static_cast<double>(inputs));
}

void require_primal_room(Job& job, Index nodes, Index inputs, Index outputs) {
  job.require_room(primal_values(nodes, inputs, outputs),
                   fmt::format("a primal fit with {} nodes and {} outputs", nodes, outputs),
                   "use fewer nodes, or more memory");
}

void require_primal_room(Job& job, const Network& network) {
  require_primal_room(job, network.nodes.cols, std::ssize(network.inputs), network.outputs());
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
          exponent};
}

GramFactor plain_factor(Job& job, const Network& network, Source& source, const Survey& survey,
                        double ridge, const Rounding* rounding) {
  GramFactor gram_factor =
      plain_system(job, network, source, survey, rounding).solve(ridge).gram_factor;
  gram_factor.plain_trace = survey.total_weight() * network.row_trace();
  return gram_factor;
}

GramFactor stable_factor(Job& job, const Network& network, Source& source, const Survey& survey) {
  require_primal_room(job, network);
  Sample sample = survey.sample.first(whitening_rows(network.width()));
  const double fraction = sample.total_weight() / survey.total_weight();
  for (double& weight : sample.weights) weight /= fraction;
  WholeTable sample_source(sample.rows());
  const Array features = collect(job, network, sample_source, sample.size());
  return stable_factor(job, network, source, survey.all_rows,
                       features.row_range(0, network.width()), survey.weights, "fitting");
}

Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> exponent, const Sample& kept) {
  const Index rows = survey.all_rows;
  const Problem problem = problem_of(survey, network, options, exponent);
  Solve routes(job, problem);
  const auto dual = [&] { return routes.dual({job, network, source, rows, problem.trace}); };
  if (options.solver == Solver::dual) return dual();
  // An automatic sigma may need the stable route after all, so trying the dual must save a lot.
  const bool dual_is_cheaper = options.solver == Solver::automatic && 2 * rows <= network.width() &&
                               (options.sigma || network.width() > 1024);
  if (!dual_is_cheaper || options.precision == Precision::fast) {
    std::optional<Solution> fast = solve_fast(
        job, network, survey, options, problem, kept, [&](const Rounding& rounding, int lowest) {
          return routes.plain(plain_system(job, network, source, survey, &rounding), lowest);
        });
    if (fast) return std::move(*fast);
  }
  // A random layer is nearly linear, and its most likely sigma is seldom within the plain bound.
  if (routes.settled() && routes.suits_plain() && (dual_is_cheaper || options.sigma || exponent)) {
    Solution solution = dual_is_cheaper
                            ? dual()
                            : routes.plain(plain_system(job, network, source, survey, nullptr));
    if (routes.settled()) return solution;
  }
  return routes.stable(stable_factor(job, network, source, survey));
}

Solution solve(Job& job, const GramFactor& gram_factor, const Problem& problem) {
  return Solve(job, problem).stable(gram_factor);
}

}  // namespace gprelm::detail
