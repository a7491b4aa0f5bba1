#pragma once

#include <optional>

#include "fit/survey.hpp"
#include "pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

struct Solution {
  Posterior posterior;  ///< On the job's back end.
  double sigma = 0;
  double jitter = 0;
  bool stable = false;
};

/// The most doubles that a primal fit holds at once.
double primal_values(Index nodes, Index inputs, Index outputs);
/// Throws, with the bytes needed, if they do not fit.
void require_primal_room(Job& job, Index nodes, Index inputs, Index outputs);

/// The exact posterior on all the rows, by the cheapest route that is accurate. `level` is where to
/// start looking for an automatic sigma, if the layer's growth has left a hint.
Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> level);

}  // namespace gprelm::detail
