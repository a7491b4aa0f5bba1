#pragma once

#include <optional>

#include "data/survey.hpp"
#include "features/pass.hpp"
#include "posterior/residuals.hpp"

namespace gprelm::detail {

struct Solution {
  Posterior posterior;  ///< On the job's back end.
  double sigma = 0;
  double jitter = 0;
  bool stable = false;
  /// Of the kept rows, if the solver has needed them already, or had a better way to them.
  std::optional<Residuals> residuals{};
  bool cut_short = false;  ///< See `NoiseChoice`.
};

/// What choosing the noise needs to know.
struct Problem {
  Index rows = 0;
  double trace = 0;  ///< A bound on that of Phi' W Phi.
  double observations = 0;
  Index outputs = 0;
  std::optional<double> sigma{};
  std::optional<int> exponent{};  ///< Where to start looking for an automatic sigma.
};

/// The most doubles that a primal fit holds at once.
double primal_values(Index nodes, Index inputs, Index outputs);
/// Throws, with the bytes needed, if they do not fit.
void require_primal_room(Job& job, Index nodes, Index inputs, Index outputs);
void require_primal_room(Job& job, const Network& network);

/// The exact posterior on all the rows, by the cheapest route that is accurate. `exponent` is where
/// to start looking for an automatic sigma, if the layer's growth has left a hint. `kept` are the
/// rows that calibration will leave out, if it follows.
Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> exponent, const Sample& kept = {});

/// The same from the rows' triangular root.
Solution solve(Job& job, const GramFactor& gram_factor, const Problem& problem);

Problem problem_of(const Survey& survey, const Network& network, const FitOptions& options,
                   std::optional<int> exponent);

/// The root of a source's rows by either route. The plain one needs a ridge, and takes fast
/// precision if `rounding` is not null.
GramFactor plain_factor(Job& job, const Network& network, Source& source, const Survey& survey,
                        double ridge, const Rounding* rounding);
GramFactor stable_factor(Job& job, const Network& network, Source& source, const Survey& survey);

}  // namespace gprelm::detail
