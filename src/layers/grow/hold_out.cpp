#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "backend/parallel.hpp"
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
      std::min(most_held_fraction, static_cast<double>(most_held_rows) / static_cast<double>(size));

  struct Place {
    bool shapes;
    std::uint64_t key;
    Index row;
    auto operator<=>(const Place&) const = default;
  };
  std::vector<Place> places;
  std::set<std::uint64_t> held_inputs;
  for (Index row = 0; row < size; ++row) {
    const std::uint64_t inputs = keyed_row({.x = x.table()}, row, seed).key;
    const bool held = static_cast<double>(inputs) < fraction * 0x1p64;
    if (held) held_inputs.insert(inputs);
    places.push_back({!held, keyed_row({.x = x.table(), .y = y.table()}, row, ~seed).key, row});
  }
  Index held = std::ranges::count(places, false, &Place::shapes);
  if (held_inputs.size() < 32 || 2 * held >= size) {
    held = 0;
    for (Place& place : places) place.shapes = true;
  }
  std::ranges::sort(places);
  std::vector<Index> order(places.size());
  std::ranges::transform(places, order.begin(), &Place::row);
  sample = sample.take(order);
  return held;
}

}  // namespace gprelm::detail
