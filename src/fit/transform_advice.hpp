// Whether a regression's left-out errors call for a transform of its target.
#pragma once

#include <optional>
#include <string>

#include "fit/blueprint.hpp"
#include "fit/left_out.hpp"

namespace gprelm::detail {

/// A warning's text, if a transform would clearly help. `kept` has the range of the targets.
std::optional<std::string> transform_advice(const Blueprint& blueprint, const Sample& kept,
                                            const LeftOut& left_out);

}  // namespace gprelm::detail
