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
  /// `next` are the exponents most likely to be tried next, as steps from `start`.
  Searcher(const NoiseSearch& search, const SolveAt& solve, int start, Steps next)
      : search_(search), solve_(solve) {
    best_ = at(std::clamp(start, search.lowest, highest), next);
    costs_[best_.exponent] = best_.cost;
  }

  /// Moves to `exponent` if it is better.
  bool try_exponent(int exponent, Steps next) {
    if (!untried(exponent)) return false;
    NoiseChoice trial = at(exponent, next);
    costs_[exponent] = trial.cost;
    if (trial.cost > best_.cost - least_gain) return false;
    best_ = std::move(trial);
    return true;
  }

  void walk(int step) {
    const int start = best_.exponent;
    for (const int direction : {-step, step}) {
      while (try_exponent(best_.exponent + direction, {direction, -2 * direction, 2 * direction})) {
      }
      if (best_.exponent != start) return;
    }
  }

  NoiseChoice result() {
    const auto above = costs_.upper_bound(best_.exponent);
    best_.cut_short = best_.exponent == search_.lowest && above != costs_.end() &&
                      above->second - best_.cost > 0.1 * search_.observations;
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool untried(int exponent) const {
    return exponent >= search_.lowest && exponent <= highest && !costs_.contains(exponent);
  }

  /// What is solved ahead counts only once it is asked for, so batches do not change the choice.
  NoiseChoice at(int exponent, Steps next) {
    if (!ahead_.contains(exponent)) {
      std::vector<int> exponents{exponent};
      for (const int step : next) {
        if (untried(exponent + step)) exponents.push_back(exponent + step);
      }
      std::vector<double> noises(exponents.size());
      std::ranges::transform(exponents, noises.begin(),
                             [&](int each) { return std::ldexp(search_.weight, each); });
      ahead_.clear();
      for (auto each = exponents.begin(); Posterior & solved : solve_.batch(noises)) {
        ahead_[*each++] = std::move(solved);
      }
    }
    Posterior posterior = std::move(ahead_.extract(exponent).mapped());
    const double cost = search_.most_precise
                            ? most_precise_cost(posterior)
                            : posterior.cost(search_.observations, search_.outputs);
    return {exponent, cost, std::move(posterior)};
  }

  [[nodiscard]] double most_precise_cost(const Posterior& posterior) const {
    const std::vector<double>& squares = posterior.gram_factor.target_squares;
    double least = HUGE_VAL;
    for (Index output = 0; output < search_.outputs; ++output) {
      if (posterior.misfit[output] <= 0) continue;  // A constant target.
      least = std::min(least, posterior.misfit[output] / (squares.empty() ? 1 : squares[output]));
    }
    return search_.observations * std::log(least == HUGE_VAL ? 1 : least) +
           posterior.log_determinant;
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
  for (int exponent = -stride; exponent >= search.lowest; exponent -= stride)
    searcher.try_exponent(exponent, next);
  searcher.walk(1);
  return searcher.result();
}

}  // namespace gprelm::detail
