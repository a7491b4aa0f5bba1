#include "posterior/noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace gprelm::detail {
namespace {

/// Noise 16 times the rows' whole weight leaves next to nothing of the fit.
constexpr int highest = 4;

using Steps = std::initializer_list<int>;

class Searcher {
 public:
  /// `next` are the levels most likely to be tried next, as steps from `start`.
  Searcher(const NoiseSearch& search, const SolveAt& solve, int start, Steps next)
      : search_(search), solve_(solve) {
    best_ = at(std::clamp(start, search.lowest, highest), next);
    costs_[best_.level] = best_.cost;
  }

  /// Moves to `level` if it is better.
  bool try_level(int level, Steps next) {
    if (!untried(level)) return false;
    NoiseChoice trial = at(level, next);
    costs_[level] = trial.cost;
    if (trial.cost > best_.cost - least_gain) return false;
    best_ = std::move(trial);
    return true;
  }

  void walk(int step) {
    const int start = best_.level;
    for (const int direction : {-step, step}) {
      while (try_level(best_.level + direction, {direction, -2 * direction, 2 * direction})) {
      }
      if (best_.level != start) return;
    }
  }

  NoiseChoice result() {
    const auto above = costs_.upper_bound(best_.level);
    best_.cut_short = best_.level == search_.lowest && above != costs_.end() &&
                      above->second - best_.cost > 0.1 * search_.observations;
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool untried(int level) const {
    return level >= search_.lowest && level <= highest && !costs_.contains(level);
  }

  /// What is solved ahead counts only once it is asked for, so batches do not change the choice.
  NoiseChoice at(int level, Steps next) {
    if (!ahead_.contains(level)) {
      std::vector<int> levels{level};
      for (const int step : next) {
        if (untried(level + step)) levels.push_back(level + step);
      }
      std::vector<double> noises(levels.size());
      std::ranges::transform(levels, noises.begin(),
                             [&](int each) { return std::ldexp(search_.weight, each); });
      ahead_.clear();
      for (auto each = levels.begin(); Posterior & solved : solve_.batch(noises)) {
        ahead_[*each++] = std::move(solved);
      }
    }
    Posterior posterior = std::move(ahead_.extract(level).mapped());
    return {level, posterior.cost(search_.observations, search_.outputs), std::move(posterior)};
  }

  const NoiseSearch& search_;
  const SolveAt& solve_;
  NoiseChoice best_;
  std::map<int, double> costs_;
  std::map<int, Posterior> ahead_;
};

}  // namespace

NoiseChoice walk_noise(const NoiseSearch& search, int start, const SolveAt& solve, int stride) {
  Searcher searcher(search, solve, start, {-stride, stride, -2 * stride});
  searcher.walk(stride);
  searcher.walk(1);
  return searcher.result();
}

NoiseChoice scan_noise(const NoiseSearch& search, const SolveAt& solve) {
  constexpr int stride = 6;
  const Steps next{-stride, -2 * stride, -3 * stride};
  Searcher searcher(search, solve, 0, next);
  for (int level = -stride; level >= search.lowest; level -= stride)
    searcher.try_level(level, next);
  searcher.walk(1);
  return searcher.result();
}

}  // namespace gprelm::detail
