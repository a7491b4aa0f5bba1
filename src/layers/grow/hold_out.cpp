#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "backend/parallel.hpp"
#include "data/group_folds.hpp"
#include "layers/grow/grow.hpp"

namespace gprelm::detail {
namespace {

/// Replaces each value by the number of smaller ones in its column of the table. NaN stays.
HostMatrix ranks(Job& job, HostMatrix table) {
  parallel_for(job.threads(), table.rows, [&](Index col) {
    std::vector<double> sorted;
    for (Index row = 0; row < table.cols; ++row) {
      if (!std::isnan(table(col, row))) sorted.push_back(table(col, row));
    }
    std::ranges::sort(sorted);
    for (Index row = 0; row < table.cols; ++row) {
      double& value = table(col, row);
      if (std::isnan(value)) continue;
      value = static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin());
    }
  });
  return table;
}

}  // namespace

Index hold_out(Job& job, Sample& sample, std::uint64_t seed) {
  const HostMatrix x = ranks(job, sample.x);
  const HostMatrix y = ranks(job, sample.y);
  const Index size = sample.size();
  const double fraction =
      std::min(tuning.most_held_out_fraction,
               static_cast<double>(tuning.most_held_out_rows) / static_cast<double>(size));

  struct Position {
    bool shapes;
    std::uint64_t key;
    Index row;
    auto operator<=>(const Position&) const = default;
  };
  std::vector<Position> positions;
  std::set<std::uint64_t> held_inputs;
  std::vector<std::uint64_t> inputs(sample.counts.size());
  std::unordered_map<std::uint64_t, Index> sharing(inputs.size());
  for (Index row = 0; row < size; ++row) {
    inputs[row] = keyed_row({.x = x.table()}, row, seed).key;
    ++sharing[inputs[row]];
  }
  std::optional<GroupFolds> folds;
  if (!sample.groups.empty()) folds.emplace(sample, std::lround(1 / fraction), seed);
  for (Index row = 0; row < size; ++row) {
    const Rows whole{.x = x.table(), .y = y.table()};
    // Rows with the same inputs go together, unless they are so many that all or none of them
    // would misrepresent the table.
    const bool common =
        sharing[inputs[row]] >= std::max(tuning.fewest_common_input_rows, size / 100);
    const std::uint64_t key = common ? keyed_row(whole, row, seed).key : inputs[row];
    const bool held =
        folds ? folds->of(sample.groups[row]) == 0 : static_cast<double>(key) < fraction * 0x1p64;
    if (held && !common) held_inputs.insert(inputs[row]);
    positions.push_back({!held, keyed_row(whole, row, ~seed).key, row});
  }
  Index held = std::ranges::count(positions, false, &Position::shapes);
  if (std::ssize(held_inputs) < tuning.fewest_held_out_inputs || 2 * held >= size) {
    held = 0;
    for (Position& position : positions) position.shapes = true;
  }
  std::ranges::sort(positions);
  std::vector<Index> order(positions.size());
  std::ranges::transform(positions, order.begin(), &Position::row);
  sample = sample.take(order);
  return held;
}

}  // namespace gprelm::detail
