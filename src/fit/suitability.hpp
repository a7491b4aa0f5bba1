// An update keeps the first fit's scaling and layer, which new rows may not suit.
#pragma once

#include <vector>

#include "data/sample.hpp"
#include "gprelm/model.hpp"

namespace gprelm::detail {

/// Warns of an input that the model ignores as a constant, if the new rows give it other values.
void warn_of_ignored_inputs(Job& job, const Schema& schema, const std::vector<Moments>& inputs);

/// Warns if the new `rows` dwarf a small model, if many of them lie outside the earlier ones, or if
/// the model fits them clearly worse than those even `after` it has taken them.
void warn_if_unsuited(Job& job, const Model& before, const Model& after, const Sample& rows);

}  // namespace gprelm::detail
