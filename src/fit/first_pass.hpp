// The first stage of a fit: the survey. `options`, here and in the later stages, have been through
// `with_defaults`.
#pragma once

#include <functional>

#include "data/survey.hpp"

namespace gprelm::detail {

SurveyPlan survey_plan(const FitOptions& options);

/// Reads the source once, and learns its scaling. For `foresee`, see `unscaled_survey`.
Survey survey_rows(Job& job, Source& source, const FitOptions& options,
                   const std::function<void(const Survey&)>& foresee = {});

/// Puts first in the survey's sample the rows that may not shape the layer, and sets `held_out`.
void hold_rows_out(Job& job, Survey& survey, const FitOptions& options);

}  // namespace gprelm::detail
