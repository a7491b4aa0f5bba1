#include "fit/validation/folds.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "base/fail.hpp"
#include "base/random.hpp"

namespace gprelm::detail {

Folds::Folds(Job& job, const Rows& rows, const ValidationOptions& options, bool classes,
             double most_copies)
    : options_(options),
      classes_(classes),
      weighted_(rows.weights.data != nullptr),
      all_(fetch_rows(job, rows)) {
  find_units(most_copies);
  if (options.folds > std::ssize(units_)) {
    const char* rows_word = std::ssize(units_) < all_.size() ? "distinct rows" : "rows";
    fail(Code::option, "folds is {}, but there are only {} {}", options.folds, units_.size(),
         all_.groups.empty() ? rows_word : "groups");
  }
  if (!all_.times.empty()) find_time_edges();
}

/// Identical rows beyond `most_copies` are separate draws. Keeping all of those together would
/// leave a fold's model only the rows that contradict them.
void Folds::find_units(double most_copies) {
  std::unordered_map<std::uint64_t, std::size_t> newest(all_.counts.size());
  const bool grouped = !all_.groups.empty();
  for (Index row = 0; row < all_.size(); ++row) {
    heed_now_and_then(row);
    const std::uint64_t key =
        grouped ? hash_combine(0, all_.groups[row]) : keyed_row(all_.rows(), row, 0).key;
    std::size_t& unit = newest.try_emplace(key, units_.size()).first->second;
    if (unit < units_.size() && !grouped && static_cast<double>(units_[unit].size()) >= most_copies)
      unit = units_.size();
    if (unit == units_.size()) units_.emplace_back();
    units_[unit].push_back(row);
  }
}

void Folds::find_time_edges() {
  std::vector<double> times = all_.times;
  std::ranges::sort(times);
  std::vector<double> distinct = times;
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const Index parts = options_.folds + 1;
  if (std::ssize(distinct) < parts) {
    fail(Code::option, "folds is {}, which needs {} different times, but there are only {}",
         options_.folds, parts, distinct.size());
  }
  // Rows of one time stay together, and each part has at least one time.
  Index place = -1;
  for (Index part = 1; part <= parts; ++part) {
    const double wanted = times[all_.size() * part / parts - 1];
    place = std::clamp<Index>(std::ranges::lower_bound(distinct, wanted) - distinct.begin(),
                              place + 1, std::ssize(distinct) - 1 - (parts - part));
    time_edges_.push_back(distinct[place]);
  }
}

/// Dealt out in this order, each class is spread evenly. Each unit goes to the smallest fold.
std::vector<std::pair<Index, Index>> Folds::dealt(Index repeat) const {
  std::vector<Index> order(units_.size());
  std::iota(order.begin(), order.end(), 0);
  Random(options_.fit.seed, Random::Purpose::folds, static_cast<std::uint32_t>(repeat))
      .shuffle(order);
  if (classes_)
    std::ranges::stable_sort(order, {},
                             [&](Index unit) { return all_.y(0, units_[unit].front()); });
  using Size = std::pair<Index, Index>;  // The rows so far, and the fold.
  std::priority_queue<Size, std::vector<Size>, std::greater<>> sizes;
  for (Index fold = 0; fold < options_.folds; ++fold) sizes.emplace(0, fold);
  std::vector<std::pair<Index, Index>> rows;
  for (const Index unit : order) {
    heed_now_and_then(unit);
    const auto [size, fold] = sizes.top();
    sizes.pop();
    sizes.emplace(size + std::ssize(units_[unit]), fold);
    for (const Index row : units_[unit]) rows.emplace_back(row, fold);
  }
  return rows;
}

Folds::Split Folds::split(Index number) const {
  const Index fold = number % options_.folds;
  const bool timed = !all_.times.empty();
  const bool dealing = !timed || !all_.groups.empty();
  std::vector<Index> train;
  std::vector<Index> test;
  for (const auto& [row, own] : dealt(number / options_.folds)) {
    heed_now_and_then(row);
    const bool early = !timed || all_.times[row] <= time_edges_[fold];
    const bool next = !timed || (!early && all_.times[row] <= time_edges_[fold + 1]);
    if (early && (!dealing || own != fold)) train.push_back(row);
    if (next && (!dealing || own == fold)) test.push_back(row);
  }
  if (train.empty() || test.empty()) {
    fail(Code::data,
         "fold {} has no later rows of new groups to test; use fewer folds, or only groups or only "
         "times",
         fold + 1);
  }
  return {all_.take(train), all_.take(test)};
}

Rows Folds::rows_of(const Sample& sample) const {
  Rows rows = sample.rows();
  if (!weighted_) rows.weights = {};
  return rows;
}

}  // namespace gprelm::detail
