// The first stage of a fit: the survey. `options`, here and in the later stages, have been through
// `with_defaults`.
#pragma once

#include <functional>

#include "data/prepared_rows.hpp"
#include "data/survey.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

SurveyPlan survey_plan(const FitOptions& options);

/// Reads the source once, and learns its scaling. For `foresee`, see `unscaled_survey`.
Survey survey_rows(Job& job, Source& source, const FitOptions& options,
                   const std::function<void(const Survey&)>& foresee = {});

/// How the later passes are to read the caller's rows, and the survey of the rows so read.
struct Intake {
  Preparation preparation{};
  Structure structure{};
  Survey survey{};
};

/// Surveys the caller's source. Times and negligible weights show only
/// in a survey, so with those it takes a second one.
Intake take_in(Job& job, Source& source, const FitOptions& options,
               const std::function<void(const Survey&)>& foresee = {});

/// Puts first in the survey's sample the rows that may not shape the layer, and sets `held_out`.
void hold_rows_out(Job& job, Survey& survey, const FitOptions& options);

}  // namespace gprelm::detail
