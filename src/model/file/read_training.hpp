#pragma once

#include "model/file/checked_tensors.hpp"
#include "model/file/stored.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

/// The training state in a file that has one, checked against the file's predictor. `recipe` has
/// the method, the layer, the seed and whether sigma is automatic.
TrainingState read_training(const stored::Description& description, CheckedTensors& tensors,
                            const Predictor& predictor, Recipe recipe);

}  // namespace gprelm::detail
