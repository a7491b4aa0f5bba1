// From a linear system to its posterior, at the sigma given or at the most likely one.
#pragma once

#include <optional>

#include "data/survey.hpp"
#include "model/predictor.hpp"
#include "posterior/dual.hpp"
#include "posterior/primal.hpp"
#include "posterior/residuals.hpp"

namespace gprelm::detail {

/// What only `rbf` and `polynomial` have.
struct KernelSolution {
  KernelRows rows;
  double lambda2 = 0;             ///< As in `Info`.
  double largest_eigenvalue = 0;  ///< As in `TrainingState`.
};

struct Solution {
  Posterior posterior;  ///< On the job's back end.
  double sigma = 0;
  double jitter = 0;
  bool stable = false;  ///< Whether every row took the stable route.
  /// Of the kept rows, if the solver has needed them already, or had a better way to them.
  std::optional<Residuals> residuals{};
  bool cut_short = false;  ///< See `NoiseChoice`.
  std::optional<KernelSolution> kernel{};
};

/// What choosing the noise needs to know.
struct Problem {
  Index rows = 0;
  double trace = 0;  ///< A bound on that of Phi' W Phi.
  double observations = 0;
  Index outputs = 0;
  std::optional<double> sigma{};
  std::optional<int> exponent{};  ///< Where to start looking for an automatic sigma.
  bool most_precise = false;      ///< See `NoiseSearch`.
  double least_noise = 0;         ///< For an automatic sigma; see `least_noise_of`.

  /// Whether a Gram matrix can be formed plainly, in either form. For an automatic sigma that is a
  /// guess, which was wrong if the solution is `cut_short`.
  [[nodiscard]] bool suits_plain() const;
};

/// What a kernel group allows, for rows of this mean weight. 0 without one.
double least_noise_of(const Network& network, double mean_weight);

/// `exponent` is the hint that the layer's growth has left, if any.
Problem problem_of(const Survey& survey, const Network& network, const FitOptions& options,
                   std::optional<int> exponent);

/// Solves one problem's systems. Each search for sigma starts where the last one ended.
class NoiseSolver {
 public:
  NoiseSolver(Job& job, const Problem& problem) : job_(job), problem_(problem) {}

  /// At a noise exponent of at least `lowest`.
  Solution solve(const PlainSystem& system, int lowest);
  Solution solve(DualSystem system);
  /// From a triangular Gram factor, by steps that lose no more digits than it has lost already.
  Solution solve(const GramFactor& gram_factor);

 private:
  [[nodiscard]] double asked() const { return *problem_.sigma * *problem_.sigma; }
  [[nodiscard]] double at(int exponent) const;
  Solution pseudo_inverse(const GramFactor& gram_factor);
  Posterior choose(int lowest, const SolveAt& solve_at);
  Solution finish(const Posterior& posterior);

  Job& job_;
  Problem problem_;
  bool cut_short_ = false;
};

}  // namespace gprelm::detail
