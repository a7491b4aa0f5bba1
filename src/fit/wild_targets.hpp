// Targets so far from all the others that least squares would serve them before the rest. Whether
// one is a slip or a rare event only the user knows, so it is named and not removed.
#pragma once

#include <utility>
#include <vector>

#include "data/survey.hpp"

namespace gprelm::detail {

/// For each target, the values that are not wild, judging by a sample of so many `rows`. It is
/// empty for classes.
std::vector<Rule> target_fences(const Schema& schema, const Sample& sample, double rows);

/// Finds the rows that lie beyond some fences.
class WildRows {
 public:
  /// The job and the schema must outlive it.
  WildRows(Job& job, const Schema& schema, Transform transform, std::vector<Rule> fences)
      : job_(job), schema_(schema), transform_(transform), fences_(std::move(fences)) {}

  /// Whether any of the targets that these describe is wild.
  [[nodiscard]] bool any_among(const std::vector<Moments>& targets) const;
  /// The rows start at row `first`, from 0.
  void look_at(const Rows& rows, Index first);
  /// Notes a value if it is wild. `row` is -1 if it is not known.
  void look_at(Index target, double value, Index row);
  /// Names the wildest row and the first few others, if there are any.
  void warn() const;

 private:
  struct Find {
    Index row = -1;
    Index target = 0;
    double value = 0;
    double excess = 0;  ///< Its distance from the middle of its fences, over theirs.
  };

  Job& job_;
  const Schema& schema_;
  Transform transform_;
  std::vector<Rule> fences_;
  Find wildest_;
  std::vector<Index> first_rows_;
  Index count_ = 0;
};

/// If the survey has met one, this reads its source again to find the row. Without a source it can
/// give only the value.
void warn_of_wild_targets(Job& job, const Survey& survey, Transform transform, Source* source);

}  // namespace gprelm::detail
