// `rbf` and `polynomial` with centres: a `KernelGroup` on the hidden layer's outputs.
#pragma once

#include <optional>

#include "fit/blueprint.hpp"
#include "fit/solve.hpp"

namespace gprelm::detail {

/// Chooses the kernel and the centres, and adds them to the chosen hidden layer.
void add_centres(Job& job, const Survey& survey, const FitOptions& options, ChosenLayer& chosen);

/// A cheaper way than the other routes for many rows; see posterior/late_whitening.hpp. Nothing
/// where it would not be accurate.
std::optional<Solution> solve_centres(Job& job, const Network& network, Source& source,
                                      const Survey& survey, const Problem& problem);

}  // namespace gprelm::detail
