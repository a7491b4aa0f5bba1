// How a grown layer sees categories. data/effects.hpp says what an effect is.
#pragma once

#include <cstdint>

#include "backend/job.hpp"
#include "data/survey.hpp"
#include "features/network.hpp"

namespace gprelm::detail {

/// Sets the network's inputs and effects. A column with few categories gets an indicator for each,
/// and any other gets effects. If `thorough`, so do columns with few, and the combinations of
/// columns that explain more than their parts.
void encode_with_effects(Job& job, const Survey& survey, bool thorough, std::uint64_t seed,
                         Network& network);

}  // namespace gprelm::detail
