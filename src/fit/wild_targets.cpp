#include "fit/wild_targets.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"
#include "data/whole_table.hpp"

namespace gprelm::detail {
namespace {

/// A wild value lies beyond the others by more than so many times their whole range.
constexpr double wild_gap = 2;
/// The wild values also add at least this fraction to the variance.
constexpr double least_harm = 0.01;
constexpr Index fewest_judging_rows = 20;

Rule fence_of(std::vector<double> values, double rows) {
  std::vector<double> distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  if (std::ssize(values) < fewest_judging_rows || distinct.size() < 4) return {};

  // The tame values are the middle ones, and all that can be reached from those by small gaps.
  auto low = distinct.begin() + std::max<Index>(1, std::ssize(distinct) / 10);
  auto high = distinct.end() - 1 - (low - distinct.begin());
  for (bool grew = true; grew;) {
    const double gap = wild_gap * (*high - *low);
    const bool down = low != distinct.begin() && *low - low[-1] <= gap;
    const bool up = high + 1 != distinct.end() && high[1] - *high <= gap;
    low -= down ? 1 : 0;
    high += up ? 1 : 0;
    grew = down || up;
  }
  const auto sampled = static_cast<double>(values.size());
  const auto wild = static_cast<double>(
      std::erase_if(values, [&](double value) { return value < *low || value > *high; }));
  const double rows_for_each = wild > 0 ? sampled / wild : rows;
  const double reach =
      std::max(wild_gap * (*high - *low),
               deviation(moments_of(values)) * std::sqrt(least_harm * rows_for_each));
  return {*low - reach, *high + reach};
}

void warn_of_wild(Job& job, std::string_view row, const Column& target, double value) {
  job.warn(
      fmt::format("{} has {:.6g} in the target {:?}, far beyond the others; such a value pulls the "
                  "whole fit, so correct or drop any that is a mistake",
                  row, value, target.name));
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

bool any_wild(const std::vector<Rule>& fences, const std::vector<Moments>& targets) {
  for (std::size_t at = 0; at < fences.size(); ++at) {
    if (!fences[at].allows(targets[at].low) || !fences[at].allows(targets[at].high)) return true;
  }
  return false;
}

bool warn_of_wild_row(Job& job, const Schema& schema, Transform transform,
                      const std::vector<Rule>& fences, const Rows& rows, Index first) {
  const Index step = std::max<Index>((Index{1} << 20) / rows.y.cols, 1);
  for (Index start = 0; start < rows.x.rows; start += step) {
    const Rows part = slice(rows, start, std::min(step, rows.x.rows - start));
    const HostMatrix y = job.fetch(part.y);
    const HostMatrix weights = job.fetch_weights(part);
    for (Index row = 0; row < y.cols; ++row) {
      for (Index at = 0; at < std::ssize(fences) && weights(0, row) > 0; ++at) {
        if (fences[at].allows(y(at, row))) continue;
        warn_of_wild(job, fmt::format("row {}", first + start + row + 1), schema.targets[at],
                     untransformed(transform, y(at, row)));
        return true;
      }
    }
  }
  return false;
}

void warn_of_wild_targets(Job& job, const Survey& survey, Transform transform, Source* source) {
  const std::vector<Rule> fences =
      target_fences(survey.schema, survey.sample, survey.weights.count);
  if (!any_wild(fences, survey.targets)) return;
  if (source == nullptr) {
    for (std::size_t at = 0; at < fences.size(); ++at) {
      for (const double value : {survey.targets[at].low, survey.targets[at].high}) {
        if (!fences[at].allows(value))
          return warn_of_wild(job, "a row", survey.schema.targets[at],
                              untransformed(transform, value));
      }
    }
    return;
  }
  source->rewind();
  Index first = 0;
  while (const std::optional<Rows> chunk = source->next()) {
    if (chunk->x.rows == 0) continue;
    check_shapes(*chunk, survey.schema);
    if (warn_of_wild_row(job, survey.schema, transform, fences, *chunk, first)) return;
    first += chunk->x.rows;
  }
}

}  // namespace gprelm::detail
