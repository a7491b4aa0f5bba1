// The one pass over the rows of an update.
#pragma once

#include "data/survey.hpp"
#include "fit/totals.hpp"

namespace gprelm::detail {

/// Reads the rows as a model would see them, adds them to `totals`, and returns their survey.
/// `totals` is empty, or has the model's own rows after `UpdateOptions::forget`.
Survey read_new_rows(Job& job, const Predictor& predictor, const TrainingState& training,
                     Source& source, const UpdateOptions& options, Totals& totals);

}  // namespace gprelm::detail
