// A `Model` has three parts: a `Predictor`, a `TrainingState`, and an `Info`. The last only
// describes the other two, to the user.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gprelm/model.hpp"
#include "model/predictor.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

/// It sets all the fields of `info` that follow from the other parts, so that they cannot disagree.
/// A model without `training` holds no rows, and only predicts.
Model make_model(Predictor predictor, std::optional<TrainingState> training, Info info);

/// The same after an update of a few rows. The predictor is prepared already, and `settle` makes
/// the training state when that is first needed.
Model make_model(Predictor predictor, RecentRows recent, TrainingState (*settle)(const RecentRows&),
                 Info info);

/// What `Info::layers` should be.
std::vector<Index> listed_layers(Method method, const Network& network);

const Predictor& predictor_of(const Model& model);

/// Where the model was not made from any, there are none yet. It must have a training state.
RecentRows recent_rows_of(const Model& model);

/// Whether the model has a training state. Asking does not settle it.
bool takes_rows(const Model& model);

/// Null for a model that only predicts.
const TrainingState* find_training(const Model& model);
/// The same, but it throws, naming the `action` that was asked of the model.
const TrainingState& training_of(const Model& model, std::string_view action);

}  // namespace gprelm::detail
