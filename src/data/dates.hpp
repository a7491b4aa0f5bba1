// What a layer sees of a date besides the time itself: its place in the day, the week and the year.
#pragma once

#include <vector>

#include "data/survey.hpp"

namespace gprelm::detail {

/// Adds a sine and a cosine for each cycle that each date input goes through. Together they put
/// 23:59 beside 00:00, and December beside January.
void add_cycles(const Survey& survey, std::vector<Term>& terms);

}  // namespace gprelm::detail
