// The choice of sigma by marginal likelihood.
#pragma once

#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The candidates are noise = weight * 2^exponent, for whole exponents. Whole exponents, and a
/// least gain for each step, keep rounding errors out of the choice, so that every device makes the
/// same one.
struct NoiseSearch {
  double weight = 0;        ///< The sum of the rows' weights.
  double observations = 0;  ///< The number of independent rows.
  Index outputs = 0;        ///< How many of the outputs, from the first, count.
  int lowest = lowest_plain_exponent;
  /// Whether only the output that is fitted best counts. The others can then take more noise.
  bool most_precise = false;
};

struct NoiseChoice {
  int exponent = 0;
  double cost = 0;
  Posterior posterior;
  /// Whether the search ended at its lowest exponent with the fit still improving by 5% a step.
  bool cut_short = false;
};

/// Gives the posterior at the first of some noises. The search expects to ask for the others next,
/// so a solver for which a batch costs less than its parts may return theirs too, in order.
class SolveAt {
 public:
  using Batch = std::function<std::vector<Posterior>(std::span<const double> noises)>;

  explicit SolveAt(Batch solve) : solve_(std::move(solve)) {}
  template <class One>
  requires std::is_invocable_v<One, double> SolveAt(One solve)  // NOLINT(*-explicit-*)
      : solve_([solve](auto noises) { return std::vector<Posterior>{solve(noises.front())}; }) {}

  std::vector<Posterior> batch(std::span<const double> noises) const { return solve_(noises); }
  Posterior operator()(double noise) const { return solve_({&noise, 1}).front(); }

 private:
  Batch solve_;
};

/// A difference in cost that is beyond rounding.
inline constexpr double least_gain = 0.01;

/// Goes downhill from `start`. A good start needs three solves, which is far less work than
/// the eigendecomposition that would give the whole path. A poor one wants a longer first `stride`.
NoiseChoice walk_noise(const NoiseSearch& search, int start, const SolveAt& solve, int stride = 1);

/// Looks over the whole range first: a nearly linear layer has a local optimum for each degree of
/// polynomial that it can imitate.
NoiseChoice scan_noise(const NoiseSearch& search, const SolveAt& solve);

}  // namespace gprelm::detail
