// The fourth stage of a fit as a whole: the posterior under the likelihood that the layer was
// chosen for. route.hpp has the Gaussian one's ways to sum the rows.
#pragma once

#include <functional>

#include "fit/blueprint.hpp"
#include "fit/solve.hpp"
#include "posterior/log_loss.hpp"

namespace gprelm::detail {

/// `options` with the sigma that the layer was chosen with, unless they have one.
FitOptions with_chosen_sigma(FitOptions options, const ChosenLayer& chosen);

/// The posterior of one source's rows. For `left_out`, see route.hpp.
Solution solve_layer(Job& job, const ChosenLayer& chosen, Source& source, const Survey& survey,
                     const FitOptions& options, const Sample& left_out = {});

/// Completes a Gaussian solution, if the recipe has a sigma for each target.
Solution with_target_sigmas(Job& job, const Recipe& recipe, const Problem& problem,
                            Solution solution);

/// The logistic solution of any rows. `options` have their sigma.
Solution solve_logistic(Job& job, LogLoss& rows, const ChosenLayer& chosen,
                        const FitOptions& options);
/// That of a `laplace_factor` on the job's back end, or of several joined.
Solution logistic_solution(Job& job, const GramFactor& gram_factor, double sigma);

}  // namespace gprelm::detail
