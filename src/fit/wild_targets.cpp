#include "fit/wild_targets.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"
#include "data/whole_table.hpp"

namespace gprelm::detail {
namespace {

/// The first and last of some sorted values that are tame.
struct Tame {
  Index low;
  Index high;
};

/// The middle four fifths. If those are all one value, as with mostly zeros, it reaches to the
/// middle of the others.
Tame middle_of(const std::vector<double>& sorted) {
  constexpr Index fewest_others = 3;
  const Index count = std::ssize(sorted);
  Tame tame{count / 10, count - 1 - count / 10};
  if (sorted[tame.low] < sorted[tame.high]) return tame;
  const auto same = std::ranges::equal_range(sorted, sorted[tame.low]);
  const Index below = same.begin() - sorted.begin();
  const Index above = sorted.end() - same.end();
  return {below < fewest_others ? below : below / 2,
          count - 1 - (above < fewest_others ? above : above / 2)};
}

/// Adds the values that can be reached by gaps of at most `gap` times the range. The last few do
/// not count in that range, or each wild value would make room for a wilder one. Returns the gap
/// allowed.
double extend(const std::vector<double>& sorted, double gap, Tame& tame) {
  const Index last = std::ssize(sorted) - 1;
  const Index few = std::max(std::min<Index>(5, last / 10), last / 400);
  const Tame start = tame;
  for (;;) {
    const double allowed = gap * (sorted[std::max(std::min(tame.high, last - few), start.high)] -
                                  sorted[std::min(std::max(tame.low, few), start.low)]);
    const bool down = tame.low > 0 && sorted[tame.low] - sorted[tame.low - 1] <= allowed;
    const bool up = tame.high < last && sorted[tame.high + 1] - sorted[tame.high] <= allowed;
    if (!down && !up) return allowed;
    tame = {tame.low - (down ? 1 : 0), tame.high + (up ? 1 : 0)};
  }
}

Rule fence_of(std::vector<double> values, double rows) {
  constexpr Index fewest_rows = 10;
  // Wild values add at least this fraction to the variance.
  constexpr double least_harm = 0.01;
  const Index count = std::ssize(values);
  if (count < fewest_rows) return {};
  std::ranges::sort(values);
  Tame tame = middle_of(values);
  // The range of a few rows understates that of their kind.
  const double ratio = count < 40 ? 10 : 2;
  extend(values, ratio, tame);
  // Many values that differ are another kind of row, and not slips or a code for "unknown".
  const Index many = std::max<Index>(count / 40, 5);
  const Index above = count - 1 - tame.high;
  if (above > many && values[tame.high + 1] < values[tame.high + many]) tame.high += above / 2;
  if (tame.low > many && values[tame.low - many] < values[tame.low - 1]) tame.low /= 2;
  const double gap = extend(values, ratio, tame);
  const Index wild = count - (tame.high - tame.low + 1);
  if (wild == 0 && gap == 0) return {};
  const double rows_for_each =
      wild > 0 ? static_cast<double>(count) / static_cast<double>(wild) : rows;
  const double spread = deviation(moments_of(std::span(values).subspan(tame.low, count - wild)));
  const double reach = std::max(gap, spread * std::sqrt(least_harm * rows_for_each));
  return {values[tame.low] - reach, values[tame.high] + reach};
}

}  // namespace

std::vector<Rule> target_fences(const Schema& schema, const Sample& sample, double rows) {
  constexpr Index most_judging_rows = 16384;
  std::vector<Rule> fences;
  for (Index target = 0; target < sample.y.rows && !schema.classifies(); ++target) {
    std::vector<double> values(
        static_cast<std::size_t>(std::min(sample.size(), most_judging_rows)));
    for (Index row = 0; row < std::ssize(values); ++row) values[row] = sample.y(target, row);
    fences.push_back(fence_of(std::move(values), rows));
  }
  return fences;
}

bool WildRows::any_among(const std::vector<Moments>& targets) const {
  for (std::size_t at = 0; at < fences_.size(); ++at) {
    if (!fences_[at].allows(targets[at].low) || !fences_[at].allows(targets[at].high)) return true;
  }
  return false;
}

void WildRows::look_at(const Rows& rows, Index first) {
  const Index step = std::max<Index>((Index{1} << 20) / rows.y.cols, 1);
  for (Index start = 0; start < rows.x.rows; start += step) {
    const Rows part = slice(rows, start, std::min(step, rows.x.rows - start));
    const HostMatrix y = job_.fetch(part.y);
    const HostMatrix weights = job_.fetch_weights(part);
    for (Index row = 0; row < y.cols; ++row) {
      for (Index at = 0; at < std::ssize(fences_) && weights(0, row) > 0; ++at)
        look_at(at, y(at, row), first + start + row);
    }
  }
}

void WildRows::look_at(Index target, double value, Index row) {
  constexpr std::size_t most_named = 5;
  const Rule& fence = fences_[target];
  if (fence.allows(value)) return;
  const double excess =
      std::abs(2 * value - fence.low - fence.high) / (fence.high - fence.low + 1e-100);
  if (count_++ == 0 || excess > wildest_.excess) wildest_ = {row, target, value, excess};
  if (first_rows_.size() < most_named && std::ranges::count(first_rows_, row) == 0)
    first_rows_.push_back(row);
}

void WildRows::warn() const {
  if (count_ == 0) return;
  std::string others;
  for (const Index row : first_rows_) {
    if (row != wildest_.row) others += fmt::format("{}row {}", others.empty() ? "" : ", ", row + 1);
  }
  if (!others.empty())
    others = fmt::format(" (one of {} such values; see also {})", count_, others);
  job_.warn(fmt::format(
      "{} has {:.6g} in the target {:?}, far beyond the others{}; such a value pulls the whole "
      "fit, so correct or drop any that is a mistake",
      wildest_.row < 0 ? "a row" : fmt::format("row {}", wildest_.row + 1),
      untransformed(transform_, wildest_.value), schema_.targets[wildest_.target].name, others));
}

void warn_of_wild_targets(Job& job, const Survey& survey, Transform transform, Source* source) {
  WildRows wild(job, survey.schema, transform,
                target_fences(survey.schema, survey.sample, survey.weights.count));
  if (!wild.any_among(survey.targets)) return;
  if (source == nullptr) {
    for (Index at = 0; const Moments& target : survey.targets) {
      wild.look_at(at, target.low, -1);
      wild.look_at(at++, target.high, -1);
    }
    return wild.warn();
  }
  source->rewind();
  Index first = 0;
  while (const std::optional<Rows> chunk = source->next()) {
    if (chunk->x.rows == 0) continue;
    check_shapes(*chunk, survey.schema);
    wild.look_at(*chunk, first);
    first += chunk->x.rows;
  }
  wild.warn();
}

}  // namespace gprelm::detail
