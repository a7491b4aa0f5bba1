// What a regression's left-out errors say about how it should have been fitted.
#pragma once

#include <string>
#include <vector>

#include "fit/blueprint.hpp"
#include "fit/left_out.hpp"

namespace gprelm::detail {

/// `kept` has the range of the targets. Each piece of advice is a warning's text.
std::vector<std::string> advice_from(const Blueprint& blueprint, const Sample& kept,
                                     const LeftOut& left_out);

}  // namespace gprelm::detail
