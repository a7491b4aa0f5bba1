#include "data/common_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/limits.hpp"

namespace gprelm::detail {
namespace {

/// A common row is at least one in so many, so there are at most so many.
constexpr Index most_common_rows = 1024;

Sample rows_with_more_copies_than(const Sample& rows, double copies) {
  std::vector<Index> chosen;
  for (Index row = 0; row < rows.size(); ++row) {
    if (rows.counts[row] * rows.retained(row) > copies) chosen.push_back(row);
  }
  return rows.take(chosen);
}

std::vector<Index> ranked_below(const std::vector<double>& ranks, double rate) {
  std::vector<Index> chosen;
  for (Index at = 0; at < std::ssize(ranks); ++at) {
    if (ranks[at] < rate) chosen.push_back(at);
  }
  return chosen;
}

}  // namespace

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Sample common_rows(const Sample& sample, const Sample& others, double rows) {
  const double copies =
      std::max(most_relative_copies * median_of(sample.counts), rows / most_common_rows);
  Sample all = rows_with_more_copies_than(sample, copies);
  const Index sampled = all.size();
  all.append(rows_with_more_copies_than(others, copies));
  for (Index row = 0; row < all.size(); ++row) all.counts[row] *= all.retained(row);
  all.retention.clear();

  // The sample's counts are not estimates, but after a merge they may lack a whole part's copies.
  std::map<double, Index> best;
  for (Index row = 0; const double key : keys_of(all, 0)) {
    Index& known = best.try_emplace(key, row).first->second;
    if (row >= sampled && all.counts[row] > 1.25 * all.counts[known]) known = row;
    ++row;
  }
  std::vector<Index> distinct;
  distinct.reserve(best.size());
  for (const auto& [key, row] : best) distinct.push_back(row);
  return all.take(distinct);
}

CommonRowProbe::CommonRowProbe(const Sample& earlier, std::uint64_t seed)
    : random_(seed, Random::Purpose::probe),
      earlier_(rows_with_more_copies_than(earlier, most_relative_copies)) {}

void CommonRowProbe::add(Backend& home, const Rows& rows) {
  const Index wanted = std::clamp<Index>((Index{1} << 20) / (rows.x.cols + rows.y.cols), 64, 4096);
  const auto count = static_cast<double>(rows.x.rows);
  seen_ += count;
  rate_ = std::min(0.5, static_cast<double>(wanted) / seen_);
  if (picked_.size() > 2 * wanted) {
    picked_ = picked_.take(ranked_below(ranks_, rate_));
    std::erase_if(ranks_, [&](double rank) { return rank >= rate_; });
  }

  // The gaps between picks are geometric, so the rows between them cost nothing.
  const auto gap = [&] { return std::floor(std::log(random_.uniform()) / std::log1p(-rate_)); };
  std::vector<Index> picks;
  for (double row = gap(); row < count;
       row += 1 + gap()) {  // NOLINT(*-FloatLoopCounter, *-float-loop-counter)
    picks.push_back(static_cast<Index>(row));
    ranks_.push_back(rate_ * random_.uniform());
  }
  if (picks.empty()) return;
  const std::vector<double> ones(picks.size(), 1);
  picked_.append({home.gather(rows.x, picks), home.gather(rows.y, picks), ones,
                  rows.weights.data == nullptr ? ones : home.gather(rows.weights, picks).values});
}

Sample CommonRowProbe::finish() const {
  // Fewer picks of a row than this would say little of its count.
  constexpr double fewest_picks = 8;
  std::vector<Index> chosen = ranked_below(ranks_, rate_);
  std::erase_if(chosen, [&](Index row) { return picked_.weights[row] == 0; });
  Sample later =
      rows_with_more_copies_than(merge(picked_.take(chosen), {}, most_rows, 0), fewest_picks - 1);
  for (double& count : later.counts) count /= rate_;
  for (double& weight : later.weights) weight /= rate_;
  return merge(earlier_, later, most_rows, 0);
}

}  // namespace gprelm::detail
