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

/// What `Info::layers` should be.
std::vector<Index> listed_layers(Method method, const Network& network);

const Predictor& predictor_of(const Model& model);

/// Null for a model that only predicts.
const TrainingState* find_training(const Model& model);
/// The same, but it throws, naming the `action` that was asked of the model.
const TrainingState& training_of(const Model& model, std::string_view action);

}  // namespace gprelm::detail
