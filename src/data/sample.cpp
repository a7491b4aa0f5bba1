#include "data/sample.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "data/whole_table.hpp"

namespace gprelm::detail {
namespace {

void copy_column(const HostMatrix& from, Index from_col, HostMatrix& to, Index to_col) {
  std::copy_n(&from.view()(0, from_col), from.rows, &to(0, to_col));
}

HostMatrix columns(const HostMatrix& matrix, std::span<const Index> chosen) {
  HostMatrix result(matrix.rows, std::ssize(chosen));
  for (Index at = 0; at < result.cols; ++at) {
    heed_now_and_then(at);
    copy_column(matrix, chosen[at], result, at);
  }
  return result;
}

/// Writes the columns of `from` to `slots` of `to`, which grows to `size` columns.
void store(const HostMatrix& from, std::span<const Index> slots, Index size, HostMatrix& to) {
  to.rows = from.rows;
  to.cols = size;
  to.values.resize(static_cast<std::size_t>(to.rows * size));
  for (Index at = 0; at < from.cols; ++at) copy_column(from, at, to, slots[at]);
}

/// A sample's lists that may be empty, each with the value that its rows then have.
constexpr std::array optional_lists{std::pair(&Sample::groups, double{NAN}),
                                    std::pair(&Sample::times, double{NAN}),
                                    std::pair(&Sample::retention, 1.0)};

/// `Backend::low_keys` may need room for every row that it is given.
constexpr Index most_keyed_rows = Index{1} << 21;

}  // namespace

std::vector<double> keys_of(const Sample& rows, std::uint64_t seed) {
  std::vector<double> keys(rows.counts.size());
  const Rows table = rows.rows();
  for (Index row = 0; row < rows.size(); ++row) {
    keys[row] = static_cast<double>(keyed_row(table, row, seed).key >> 11U) * 0x1p-53;
  }
  return keys;
}

Sample fetch_rows(Job& job, const Rows& rows) {
  Sample all{job.fetch(rows.x), job.fetch(rows.y), std::vector<double>(rows.x.rows, 1),
             job.fetch_weights(rows).values};
  if (rows.groups.data != nullptr) all.groups = job.fetch(rows.groups).values;
  if (rows.times.data != nullptr) all.times = job.fetch(rows.times).values;
  std::vector<Index> counted;
  for (Index row = 0; row < all.size(); ++row) {
    if (all.weights[row] > 0) counted.push_back(row);
  }
  return std::ssize(counted) == all.size() ? all : all.take(counted);
}

/// Where equal inputs often have different targets, the data is discrete, and identical rows are
/// separate draws, but for any factor common to all the counts. Elsewhere a few identical rows are
/// more likely to have been copied.
double most_copies_in(const Sample& sample) {
  constexpr double a_few = 16;
  struct Group {
    double rows = 0;
    int targets = 0;
  };
  std::unordered_map<std::uint64_t, Group> groups(sample.counts.size());
  Index common = 0;
  for (Index row = 0; row < sample.size(); ++row) {
    Group& group = groups[keyed_row({.x = sample.x.table()}, row, 0).key];
    group.rows += sample.counts[row];
    ++group.targets;
    common = std::gcd(common, static_cast<Index>(sample.counts[row]));
  }
  Index repeated = 0;
  Index mixed = 0;
  for (const auto& [key, group] : groups) {
    repeated += group.rows > static_cast<double>(common) ? 1 : 0;
    mixed += group.targets > 1 ? 1 : 0;
  }
  return 20 * mixed > repeated ? std::min(static_cast<double>(common), a_few) : a_few;
}

Sample with_distinct_inputs(const Sample& sample, Index most) {
  std::unordered_set<std::uint64_t> seen;
  std::vector<Index> chosen;
  for (Index row = 0; row < sample.size() && std::ssize(chosen) < most; ++row) {
    if (seen.insert(keyed_row({.x = sample.x.table()}, row, 0).key).second) chosen.push_back(row);
  }
  return sample.take(chosen);
}

Sample Sample::reversed() const {
  std::vector<Index> order(counts.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return take(order);
}

Sample Sample::take(std::span<const Index> chosen) const {
  Sample result{columns(x, chosen), columns(y, chosen), {}, {}, most_copies};
  for (const Index row : chosen) {
    heed_now_and_then(row);
    result.counts.push_back(counts[row]);
    result.weights.push_back(weights[row]);
    for (const auto& [list, absent] : optional_lists) {
      if (!(this->*list).empty()) (result.*list).push_back((this->*list)[row]);
    }
  }
  return result;
}

Sample Sample::first(Index count) const {
  std::vector<Index> chosen(static_cast<std::size_t>(std::min(count, size())));
  std::iota(chosen.begin(), chosen.end(), 0);
  return take(chosen);
}

void Sample::append(const Sample& other, Index row) {
  for (const auto& [from, to] : {std::pair{&other.x, &x}, std::pair{&other.y, &y}}) {
    const auto column = column_of(*from, row);
    to->values.insert(to->values.end(), column.begin(), column.end());
    to->rows = from->rows;
    ++to->cols;
  }
  counts.push_back(other.counts[row]);
  weights.push_back(other.weights[row]);
  for (const auto& [list, absent] : optional_lists) {
    if (!(this->*list).empty() || !(other.*list).empty())
      (this->*list).resize(counts.size(), absent);
    if (!(other.*list).empty()) (this->*list).back() = (other.*list)[row];
  }
}

void Sample::append(const Sample& other) {
  for (Index row = 0; row < other.size(); ++row) append(other, row);
}

void Sample::absorb(Index own, const Sample& other, Index row) {
  const double left = counts[own] * retained(own) + other.counts[row] * other.retained(row);
  counts[own] += other.counts[row];
  weights[own] += other.weights[row];
  if (!other.retention.empty()) retention.resize(counts.size(), 1);
  if (!retention.empty()) retention[own] = left / counts[own];
}

void Sample::forget(double factor) {
  if (factor == 1) return;
  retention.resize(counts.size(), 1);
  for (double& each : retention) each *= factor;
  for (double& each : weights) each *= factor;
}

Sample Sample::encoded(Backend& cpu, const std::vector<Term>& inputs,
                       const std::vector<Term>& targets, const Effects& effects) const {
  Sample result{{std::ssize(inputs), size()},
                {std::ssize(targets), size()},
                counts,
                weights,
                most_copies,
                groups,
                times,
                retention};
  cpu.encode(x.table(), inputs.data(), {}, result.x.view());
  if (!effects.empty())
    effects.apply(cpu, x.view(), inputs.data(), result.x.view(),
                  {groups.data(), 1, std::ssize(groups), 1});
  cpu.encode(y.table(), targets.data(), {}, result.y.view());
  return result;
}

double Sample::total_count() const { return std::reduce(counts.begin(), counts.end()); }
double Sample::total_weight() const { return std::reduce(weights.begin(), weights.end()); }

double Sample::observations(Index row) const { return std::max(1.0, counts[row] / most_copies); }

double Sample::total_observations() const {
  double total = 0;
  for (Index row = 0; row < size(); ++row) total += observations(row);
  return total;
}

Sample merge(const Sample& a, const Sample& b, Index capacity, std::uint64_t seed) {
  std::multimap<std::uint64_t, std::pair<const Sample*, Index>> by_key;
  for (const Sample* part : {&a, &b}) {
    for (Index row = 0; row < part->size(); ++row) {
      by_key.emplace(keyed_row(part->rows(), row, seed).key, std::pair{part, row});
    }
  }
  Sample all;
  std::uint64_t last = 0;
  for (const auto& [key, entry] : by_key) {
    const auto [part, row] = entry;
    if (all.size() > 0 && key == last) {
      all.absorb(all.size() - 1, *part, row);
    } else if (all.size() < capacity) {
      all.append(*part, row);
      last = key;
    }
  }
  all.most_copies = most_copies_in(all);
  return all;
}

void Sampler::add(Backend& home, const Rows& rows) {
  if (mostly_distinct_ && rows.x.rows > 4 * std::max(capacity_, seen_)) {
    mostly_distinct_ = add_at_once(home, rows);
    if (mostly_distinct_) return;
  }
  add_in_parts(home, rows);
}

void Sampler::add_in_parts(Backend& home, const Rows& rows) {
  // Parts that double in size each bring about `capacity_` candidates.
  for (Index start = 0; start < rows.x.rows;) {
    const Index count =
        std::min({rows.x.rows - start, std::max(capacity_, seen_), most_keyed_rows});
    const Rows part = slice(rows, start, count);
    const std::uint64_t limit = std::ssize(entries_) == capacity_
                                    ? entries_.back().key
                                    : std::numeric_limits<std::uint64_t>::max();
    const std::vector<KeyedRow> found = home.low_keys(part, seed_, limit);
    if (!found.empty()) keep(entries_with(found), home, part);
    start += count;
    seen_ += count;
  }
}

bool Sampler::add_at_once(Backend& home, const Rows& rows) {
  // The keys of distinct rows are spread evenly, so the last one to be kept can be foreseen. The
  // margin leaves room for chance, and for a few copies.
  const double wanted = 1.1 * static_cast<double>(capacity_) + 100;
  const double share = std::min(wanted / static_cast<double>(seen_ + rows.x.rows), 0.5);
  const auto limit = static_cast<std::uint64_t>(share * 0x1p64);
  std::vector<KeyedRow> found;
  for (Index start = 0; start < rows.x.rows; start += most_keyed_rows) {
    const Rows part = slice(rows, start, std::min(rows.x.rows - start, most_keyed_rows));
    for (const KeyedRow& keyed : home.low_keys(part, seed_, limit))
      found.push_back({keyed.key, start + keyed.row, keyed.weight});
    if (static_cast<double>(found.size()) > 2 * wanted) return false;
  }
  std::vector<Entry> entries = entries_with(found);
  if (std::ssize(entries) < capacity_ || entries[capacity_ - 1].key > limit) return false;
  keep(std::move(entries), home, rows);
  seen_ += rows.x.rows;
  return true;
}

std::vector<Sampler::Entry> Sampler::entries_with(std::span<const KeyedRow> found) const {
  std::vector<Entry> old = entries_;
  std::vector<KeyedRow> others;
  for (const KeyedRow& keyed : found) {
    const auto known = std::ranges::lower_bound(old, keyed.key, {}, &Entry::key);
    if (known != old.end() && known->key == keyed.key) {
      known->count += 1;
      known->weight += keyed.weight;
    } else {
      others.push_back(keyed);
    }
  }
  std::ranges::stable_sort(others, {}, &KeyedRow::key);

  std::vector<Entry> all;
  all.reserve(old.size() + others.size());
  auto next = old.begin();
  for (const KeyedRow& keyed : others) {
    while (next != old.end() && next->key < keyed.key) all.push_back(*next++);
    if (all.empty() || all.back().key != keyed.key) all.push_back({keyed.key, 0, 0, -1, keyed.row});
    all.back().count += 1;
    all.back().weight += keyed.weight;
  }
  all.insert(all.end(), next, old.end());
  return all;
}

void Sampler::keep(std::vector<Entry> entries, Backend& home, const Rows& rows) {
  const Index before = std::ssize(entries_);
  const Index size = std::min(std::ssize(entries), capacity_);
  std::vector<Index> free_slots;
  for (const Entry& dropped : std::span(entries).subspan(size)) {
    if (dropped.slot >= 0) free_slots.push_back(dropped.slot);
  }
  entries_ = std::move(entries);
  entries_.resize(static_cast<std::size_t>(size));

  for (Index slot = before; slot < size; ++slot) free_slots.push_back(slot);
  std::vector<Index> newcomers;
  for (Entry& entry : entries_) {
    if (entry.slot >= 0) continue;
    entry.slot = free_slots[newcomers.size()];
    newcomers.push_back(entry.row);
  }
  for (std::size_t at = 0; const View& view : {rows.x, rows.y, rows.groups, rows.times}) {
    if (view.data != nullptr) store(home.gather(view, newcomers), free_slots, size, kept_[at]);
    ++at;
  }
}

Sample Sampler::finish() const {
  Sample result;
  std::vector<Index> slots;
  for (const Entry& entry : entries_) {
    slots.push_back(entry.slot);
    result.counts.push_back(entry.count);
    result.weights.push_back(entry.weight);
  }
  const auto& [x, y, groups, times] = kept_;
  result.x = columns(x, slots);
  result.y = columns(y, slots);
  if (groups.cols > 0) result.groups = columns(groups, slots).values;
  if (times.cols > 0) result.times = columns(times, slots).values;
  result.most_copies = most_copies_in(result);
  return result;
}

}  // namespace gprelm::detail
