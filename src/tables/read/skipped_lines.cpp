#include "tables/read/skipped_lines.hpp"

#include <algorithm>

namespace gprelm::tables {

void SkippedLines::add(Index line, Sort sort) {
  if (sort == Sort::comment) return count({sort, line, 1});
  if (!waiting_.empty() && waiting_.back().sort == sort &&
      waiting_.back().first + waiting_.back().count == line) {
    ++waiting_.back().count;
  } else {
    waiting_.push_back({sort, line, 1});
  }
}

void SkippedLines::count(const Run& run) {
  Run& total = totals_[static_cast<std::size_t>(run.sort)];
  total = {run.sort, total.count > 0 ? total.first : run.first, total.count + run.count};
}

void SkippedLines::count_waiting() {
  for (const Run& run : std::exchange(waiting_, {})) {
    if (!predicting_ || run.sort != Sort::empty) {
      count(run);
    } else if (run.count == 1) {
      messages_.warn(
          fmt::format("{}, line {}: the row is empty, and gets no prediction", file_, run.first));
    } else {
      messages_.warn(
          fmt::format("{}, line {} to line {}: the rows are empty, and get no predictions", file_,
                      run.first, run.first + run.count - 1));
    }
  }
}

void SkippedLines::finish() const {
  const auto last = std::ranges::find(waiting_, Sort::empty, &Run::sort);
  if (predicting_ && last != waiting_.end())
    messages_.note(fmt::format("{}: the table is empty from line {} on", file_, last->first));
  constexpr std::array nouns{"empty row", "blank line", "comment"};
  for (const Run& total : totals_) {
    if (total.count == 0 || (total.sort == Sort::blank && !predicting_)) continue;
    messages_.note(fmt::format("{}: skipped {}, {}on line {}", file_,
                               count_of(total.count, nouns[static_cast<std::size_t>(total.sort)]),
                               total.count > 1 ? "the first " : "", total.first));
  }
}

}  // namespace gprelm::tables
