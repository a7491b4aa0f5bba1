#include "fit/kept_rows.hpp"

#include <algorithm>
#include <cfloat>
#include <map>
#include <tuple>

#include "layers/grow/grow.hpp"

namespace gprelm::detail {
namespace {

constexpr Index noise_model_rows = 4096;

}  // namespace

std::vector<double> keys_of(const Sample& rows, std::uint64_t seed) {
  std::vector<double> keys(rows.counts.size());
  const Rows table = rows.rows();
  for (Index row = 0; row < rows.size(); ++row) {
    keys[row] = static_cast<double>(keyed_row(table, row, seed).key >> 11U) * 0x1p-53;
  }
  return keys;
}

KeptRows keep_rows(const Survey& survey, Index honest, std::uint64_t seed, Index most) {
  KeptRows kept;
  kept.honest = std::min(honest, most);
  kept.rows = survey.sample.first(std::max(kept.honest, std::min(noise_model_rows, most)));
  kept.places = keys_of(survey.sample, seed);
  // Honest rows in the order of their keys are cut at a key, and shuffled ones to a share. Repeats
  // of shaping rows are like the rows that growth held out, so they lower the share no further than
  // that.
  const bool by_key = std::is_sorted(kept.places.begin(), kept.places.begin() + honest);
  const auto size = static_cast<double>(survey.sample.size());
  const double fraction = by_key ? std::max(static_cast<double>(honest) / size, most_held_fraction)
                                 : static_cast<double>(kept.honest) / size;
  const double last_key = survey.sampled_whole() ? 1 : std::ranges::max(kept.places);
  kept.places.resize(static_cast<std::size_t>(kept.honest));
  kept.limit = fraction * (by_key && kept.honest < honest ? kept.places.back() : last_key);
  for (double& place : kept.places) place *= fraction;

  kept.range = {2, std::ssize(survey.inputs)};
  for (Index col = 0; col < kept.range.cols; ++col) {
    kept.range(0, col) = survey.inputs[col].count > 0 ? survey.inputs[col].low : DBL_MAX;
    kept.range(1, col) = survey.inputs[col].count > 0 ? survey.inputs[col].high : -DBL_MAX;
  }
  return kept;
}

KeptRows merge(std::span<const KeptRows> parts, std::span<const double> shaping_keys,
               std::uint64_t seed) {
  struct Entry {
    double place;  ///< Above 1 for a row that shaped the layer.
    double key;
    const Sample* rows;
    Index row;
  };
  KeptRows all;
  all.range = parts.front().range;
  std::vector<Entry> entries;
  for (const KeptRows& part : parts) {
    all.limit = std::min(all.limit, part.limit);
    const std::vector<double> keys = keys_of(part.rows, seed);
    for (Index row = 0; row < part.rows.size(); ++row) {
      const bool honest = row < part.honest && !std::ranges::binary_search(shaping_keys, keys[row]);
      entries.push_back({honest ? part.places[row] : 2 + keys[row], keys[row], &part.rows, row});
    }
    for (Index col = 0; col < all.range.cols; ++col) {
      all.range(0, col) = std::min(all.range(0, col), part.range(0, col));
      all.range(1, col) = std::max(all.range(1, col), part.range(1, col));
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& e) { return std::tie(e.place, e.key); });

  std::map<double, Index> known;
  for (const Entry& entry : entries) {
    if (const auto copy = known.find(entry.key); copy != known.end()) {
      all.rows.counts[copy->second] += entry.rows->counts[entry.row];
      all.rows.weights[copy->second] += entry.rows->weights[entry.row];
      continue;
    }
    if (all.honest == most_calibration_rows) all.limit = all.places.back();
    const bool honest = entry.place <= all.limit && all.honest < most_calibration_rows;
    if (!honest && all.rows.size() >= noise_model_rows) continue;
    known[entry.key] = all.rows.size();
    all.rows.append(*entry.rows, entry.row);
    if (honest) all.places.push_back(entry.place);
    all.honest += honest ? 1 : 0;
  }
  all.rows.most_copies = most_copies_in(all.rows);
  return all;
}

}  // namespace gprelm::detail
