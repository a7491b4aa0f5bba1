// Which models can take more rows, and which can be merged.
#pragma once

#include <string_view>

#include "model/model.hpp"

namespace gprelm::detail {

/// The model's training state. It throws, naming the `action`, unless that is one which adds up.
const TrainingState& additive_state(const Model& model, std::string_view action);

/// Throws, naming the first difference, unless the two map a row to the same features and outputs
/// and have the same sigma. `number` is the second one's position among those merged, from 1.
void require_alike(const Model& first, const Model& other, Index number);

}  // namespace gprelm::detail
