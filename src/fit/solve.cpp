#include "fit/solve.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"
#include "posterior/dual.hpp"
#include "posterior/noise.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

/// Below 2^this of the rows' weight, the noise is lost in the rounding errors of Phi itself.
constexpr int lowest_stable_level = -88;
/// An automatic sigma stays well clear of that.
constexpr int lowest_chosen_level = -72;

class Solve {
 public:
  Solve(Job& job, const Network& network, Source& source, const Survey& survey,
        std::optional<double> sigma, std::optional<int> level)
      : job_(job),
        network_(network),
        source_(source),
        survey_(survey),
        sigma_(sigma),
        level_(level),
        weight_(survey.total_weight()) {}

  /// Whether a Gram matrix can be formed plainly, in either form. For an automatic sigma that is
  /// a guess, which `settled` confirms.
  [[nodiscard]] bool suits_plain() const { return !sigma_ || asked() >= at(lowest_plain_level); }

  [[nodiscard]] bool settled() const { return !cut_short_; }

  Solution plain() {
    require_room();
    const PlainSystem system(job_, network_, source_, survey_.all_rows, "fitting");
    return finish(choose(lowest_plain_level, [&](double noise) { return system.solve(noise); }));
  }

  Solution stable() {
    require_room();
    Sample sample = survey_.sample.first(std::max<Index>(2048, 4 * network_.width()));
    const double share = sample.total_weight() / weight_;
    for (double& weight : sample.weights) weight /= share;
    const double ridge =
        std::max(0x1p-25 * std::sqrt(survey_.weights.mean), std::sqrt(at(lowest_stable_level)));
    const StableSystem system(job_, network_, source_, survey_.all_rows, sample.rows(), ridge);
    Solution solution = finish(choose(lowest_chosen_level, [&](double noise) {
      return system.solve(std::max(noise, at(lowest_stable_level)));
    }));
    solution.stable = true;
    return solution;
  }

  Solution dual() {
    DualSystem system(job_, network_, source_, survey_.all_rows, weight_);
    Posterior posterior =
        choose(lowest_plain_level, [&](double noise) { return system.solve(noise); });
    system.add_variance(posterior);
    if (!suits_plain()) {
      // The trace bounds the largest eigenvalue, and the noise the smallest.
      const double condition = weight_ / posterior.noise;
      job_.warn(fmt::format(
          "the dual system's condition number is up to {:.1e}, which leaves about {:.0f} digits; "
          "the primal solver is accurate at this sigma",
          condition, std::max(0.0, 16 - std::log10(condition))));
    }
    return finish(posterior);
  }

 private:
  [[nodiscard]] double asked() const { return *sigma_ * *sigma_; }
  [[nodiscard]] double at(int level) const { return std::ldexp(weight_, level); }

  void require_room() {
    require_primal_room(job_, network_.nodes.cols, std::ssize(network_.inputs), network_.outputs());
  }

  Posterior choose(int lowest, const SolveAt& solve_at) {
    const SolveAt reporting = [&](double noise) {
      job_.report("solving", 0, 1);
      return solve_at(noise);
    };
    if (sigma_) return reporting(asked());
    const NoiseSearch search{weight_, survey_.observations(), network_.outputs(), lowest};
    const NoiseChoice choice = level_ ? walk_noise(search, *level_, reporting, cut_short_ ? 4 : 1)
                                      : scan_noise(search, reporting);
    level_ = choice.level;
    cut_short_ = choice.cut_short;
    return choice.posterior;
  }

  Solution finish(const Posterior& posterior) {
    const double jitter = sigma_ ? posterior.noise - asked() : 0;
    if (jitter > 0) {
      job_.warn(
          fmt::format("sigma = {:.3g} is too small to compute with, so a jitter of {:.3g} was "
                      "added to its square",
                      *sigma_, jitter));
    }
    return {posterior, sigma_.value_or(std::sqrt(posterior.noise)), jitter};
  }

  Job& job_;
  const Network& network_;
  Source& source_;
  const Survey& survey_;
  std::optional<double> sigma_;
  std::optional<int> level_;
  double weight_;
  bool cut_short_ = false;
};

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

Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> level) {
  Solve routes(job, network, source, survey, options.sigma, level);
  if (options.solver == Solver::dual) return routes.dual();
  // An automatic sigma may need the stable route after all, so trying the dual must save a lot.
  const bool dual_is_cheaper =
      2 * survey.all_rows <= network.width() && (options.sigma || network.width() > 1024);
  const bool dual = options.solver == Solver::automatic && dual_is_cheaper;
  // A random layer is nearly linear, and its most likely sigma is seldom within the plain bound.
  if (routes.suits_plain() && (dual || options.sigma || level)) {
    Solution solution = dual ? routes.dual() : routes.plain();
    if (routes.settled()) return solution;
  }
  return routes.stable();
}

}  // namespace gprelm::detail
