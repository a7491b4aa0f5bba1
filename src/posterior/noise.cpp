#include "posterior/noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace gprelm::detail {
namespace {

/// Noise 16 times the rows' whole weight leaves next to nothing of the fit.
constexpr int highest = 4;

class Searcher {
 public:
  Searcher(const NoiseSearch& search, const SolveAt& solve, int start)
      : search_(search), solve_(solve), best_(at(std::clamp(start, search.lowest, highest))) {
    costs_[best_.level] = best_.cost;
  }

  /// Moves to `level` if it is better.
  bool try_level(int level) {
    if (level < search_.lowest || level > highest || costs_.contains(level)) return false;
    NoiseChoice trial = at(level);
    costs_[level] = trial.cost;
    if (trial.cost > best_.cost - least_gain) return false;
    best_ = std::move(trial);
    return true;
  }

  void walk(int step) {
    const int start = best_.level;
    for (const int direction : {-step, step}) {
      while (try_level(best_.level + direction)) {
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
  [[nodiscard]] NoiseChoice at(int level) const {
    Posterior posterior = solve_(std::ldexp(search_.weight, level));
    return {level, posterior.cost(search_.observations, search_.outputs), std::move(posterior)};
  }

  const NoiseSearch& search_;
  const SolveAt& solve_;
  NoiseChoice best_;
  std::map<int, double> costs_;
};

}  // namespace

NoiseChoice walk_noise(const NoiseSearch& search, int start, const SolveAt& solve, int stride) {
  Searcher searcher(search, solve, start);
  searcher.walk(stride);
  searcher.walk(1);
  return searcher.result();
}

NoiseChoice scan_noise(const NoiseSearch& search, const SolveAt& solve) {
  constexpr int stride = 6;
  Searcher searcher(search, solve, 0);
  for (int level = -stride; level >= search.lowest; level -= stride) searcher.try_level(level);
  searcher.walk(1);
  return searcher.result();
}

}  // namespace gprelm::detail
