// Groups whose rows are near-copies: repeated measurements of one site, say. A layer that is chosen
// for all of them spends its nodes on telling the groups apart, and takes each accident of a group
// for a law that many rows confirm.
#pragma once

#include <optional>

#include "data/survey.hpp"

namespace gprelm::detail {

/// The survey with one row for each group, which has their mean target and all their weight. There
/// is none unless every input is nearly constant within the groups. `hold_rows_out` has been over
/// it.
std::optional<Survey> with_one_row_for_each_group(const Survey& survey);

}  // namespace gprelm::detail
