// The stages after the survey, for the callers that run them more than once.
#pragma once

#include "fit/blueprint.hpp"
#include "fit/finish.hpp"
#include "fit/first_pass.hpp"
#include "gprelm/model.hpp"

namespace gprelm::detail {

/// Solves and calibrates. `source` gives the rows that were surveyed. Where there is a `structure`
/// this rehearses the fit first.
Model fit_on_layer(Job& job, Source& source, const Survey& survey, const Structure& structure,
                   ChosenLayer chosen, const FitOptions& options, Advice advice);

}  // namespace gprelm::detail
