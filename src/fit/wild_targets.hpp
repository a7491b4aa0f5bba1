// Targets so far from all the others that least squares would serve them before the rest. Whether
// one is a slip or a rare event only the user knows, so it is named and not removed.
#pragma once

#include <vector>

#include "data/survey.hpp"

namespace gprelm::detail {

/// For each target, the values that are not wild, judging by a sample of so many `rows`. It is
/// empty for classes.
std::vector<Rule> target_fences(const Schema& schema, const Sample& sample, double rows);

/// Whether any of the targets that these describe is wild.
bool any_wild(const std::vector<Rule>& fences, const std::vector<Moments>& targets);

/// Names the first of these rows that has a wild target, and says whether there was one. They start
/// at row `first`, from 0.
bool warn_of_wild_row(Job& job, const Schema& schema, Transform transform,
                      const std::vector<Rule>& fences, const Rows& rows, Index first);

/// If the survey has met one, this reads its source again to find the row. Without a source it can
/// give only the value.
void warn_of_wild_targets(Job& job, const Survey& survey, Transform transform, Source* source);

}  // namespace gprelm::detail
