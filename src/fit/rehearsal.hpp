// The errors on new groups, and on later rows.
//
// Leaving out one row says little of those, for its group and its neighbours in time stay behind.
// They have shaped the layer, the effects and sigma too, so no formula takes them out. A
// *rehearsal* therefore makes the whole fit without some groups, or without the latest rows, and
// predicts them. Those forecasts then calibrate the real fit.
#pragma once

#include <span>

#include "data/survey.hpp"
#include "model/predictor.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

/// False if the rows have just one group or one time, and so would be refused.
bool can_rehearse(const Sample& sample, const Structure& structure);

/// `source` gives the rows that were surveyed. Throws if they have too few groups or times.
Forecasts rehearse(Job& job, Source& source, const Survey& survey, const Structure& structure,
                   FitOptions options);

/// An update needs no rehearsal, for the model has not seen its rows yet. This gives the forecasts
/// of those whose group is not among the model's, and whose time is not before the model's last.
Forecasts forecast_new_rows(Job& job, const Predictor& predictor, const TrainingState& training,
                            const Sample& rows);

/// If all these are too many to keep, each part gives up the same fraction.
Forecasts join(std::span<const Forecasts> parts);

/// So large a fraction of them, or more if they and those `coming` would be too few to calibrate
/// on.
Forecasts thinned(const Forecasts& forecasts, double fraction, Index coming);

}  // namespace gprelm::detail
