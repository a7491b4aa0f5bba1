// How a grown layer sees categories. data/effects.hpp says what an effect is.
#pragma once

#include <cstdint>

#include "backend/job.hpp"
#include "data/survey.hpp"
#include "features/network.hpp"

namespace gprelm::detail {

/// Hold-outs and cross-fitting keep the rows of equal inputs together, and so ask how well unseen
/// inputs are predicted. That is the wrong question where most rows repeat others' inputs with
/// another target, or where a row's category all but gives its inputs. This says whether the table
/// is such.
bool inputs_recur(const Survey& survey);

/// Sets the network's inputs and effects. A column with few categories gets an indicator for each,
/// and any other gets effects. If `thorough`, so do the combinations of columns that explain more
/// than their parts.
void encode_with_effects(Job& job, const Survey& survey, bool thorough, std::uint64_t seed,
                         Network& network);

}  // namespace gprelm::detail
