// Which models can take more rows, and which can be merged.
#pragma once

#include <string_view>

#include "model/data.hpp"

namespace gprelm::detail {

/// Throws unless the model's method has a state that adds up. `action` is what was asked of it.
void require_additive(const ModelData& model, std::string_view action);

/// Throws, naming the first difference, unless the two map a row to the same features and outputs
/// and have the same sigma. `number` is the second one's place among those merged, from 1.
void require_alike(const ModelData& first, const ModelData& other, Index number);

}  // namespace gprelm::detail
