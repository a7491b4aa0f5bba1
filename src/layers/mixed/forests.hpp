// Learning the cross-fitted forests of a `TreeGroup`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "features/tree_group.hpp"
#include "layers/mixed/boosting.hpp"

namespace gprelm::detail {

/// `rows` are encoded, and their last input is the fold. `trial` is a plan that did well on rows
/// like them, with its best number of trees. Returns nothing if no tree helps.
std::optional<TreeGroup::Forests> learn_forests(Job& job, const Sample& rows, bool indicators,
                                                const BoostingPlan& trial, std::uint64_t seed);

}  // namespace gprelm::detail
