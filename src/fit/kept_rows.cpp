#include "fit/kept_rows.hpp"

#include <algorithm>
#include <cfloat>
#include <map>
#include <tuple>

#include "base/limits.hpp"
#include "layers/grow/tuning.hpp"

namespace gprelm::detail {
namespace {

KeptRows keep_rows(const Survey& survey, Index held_out, std::uint64_t seed, Index most) {
  KeptRows kept;
  const Index count = kept.calibration_rows = std::min(held_out, most);
  kept.rows = survey.sample.first(std::max(count, std::min(noise_model_rows, most)));

  // A priority is a row's key, scaled by the fraction of the rows that could have been kept.
  // - Held-out rows in the order of their keys are all the eligible rows up to some key, and that
  //   key sets the limit. They lack only an update's repeats of shaping rows. Those are like the
  //   rows that growth did not hold out, so they lower the fraction no further than growth would.
  // - Growth's held-out rows are shuffled. Those kept are a random fraction of the whole sample.
  kept.priorities = keys_of(survey.sample, seed);
  const bool by_key = std::is_sorted(kept.priorities.begin(), kept.priorities.begin() + held_out);
  const auto size = static_cast<double>(survey.sample.size());
  const double fraction =
      by_key ? std::max(static_cast<double>(held_out) / size, tuning.most_held_out_fraction)
             : static_cast<double>(count) / size;
  const double last_key = survey.sampled_whole() ? 1 : std::ranges::max(kept.priorities);
  kept.priorities.resize(static_cast<std::size_t>(count));
  kept.priority_limit = fraction * (by_key && count < held_out ? kept.priorities.back() : last_key);
  for (double& priority : kept.priorities) priority *= fraction;

  kept.range = {2, std::ssize(survey.inputs)};
  for (Index col = 0; col < kept.range.cols; ++col) {
    kept.range(0, col) = survey.inputs[col].count > 0 ? survey.inputs[col].low : DBL_MAX;
    kept.range(1, col) = survey.inputs[col].count > 0 ? survey.inputs[col].high : -DBL_MAX;
  }
  kept.common = common_rows(survey.largest_sample(), survey.recurring, survey.weights.count);
  kept.common.most_copies = kept.rows.most_copies;
  return kept;
}

}  // namespace

RowSummary summarise_rows(const Survey& survey, Index held_out, std::uint64_t seed, Index most) {
  return {survey.weights.count, survey.weights.mean, survey.observations(), survey.has_gaps(),
          keep_rows(survey, held_out, seed,
                    std::min(most, most_kept_rows(std::ssize(survey.inputs) +
                                                  std::ssize(survey.targets))))};
}

KeptRows forgotten(const KeptRows& kept, double factor) {
  if (factor == 1) return kept;
  // Dividing the priorities makes the rows that much less likely to be kept. The other rows have no
  // priority, so a hash of each stands in.
  KeptRows result{.priority_limit = std::min(kept.priority_limit / factor, 1.0),
                  .range = kept.range,
                  .common = kept.common};
  const std::vector<double> chances = keys_of(kept.rows, ~std::uint64_t{0});
  std::vector<Index> staying;
  for (Index row = 0; row < kept.rows.size(); ++row) {
    const bool calibrates = row < kept.calibration_rows;
    const double priority =
        (calibrates ? kept.priorities[row] : chances[row] / kept.rows.retained(row)) / factor;
    if (priority > 1) continue;
    staying.push_back(row);
    if (calibrates) result.priorities.push_back(priority);
  }
  result.calibration_rows = std::ssize(result.priorities);
  result.rows = kept.rows.take(staying);
  result.rows.forget(factor);
  for (double& count : result.common.counts) count *= factor;
  for (double& weight : result.common.weights) weight *= factor;
  return result;
}

KeptRows merge(std::span<const KeptRows> parts, std::span<const double> shaping_keys,
               std::uint64_t seed) {
  struct Entry {
    double priority;  ///< Above 1 for a row that shaped the layer.
    double key;
    const Sample* rows;
    Index row;
  };
  KeptRows all;
  all.range = parts.front().range;
  std::vector<Entry> entries;
  for (const KeptRows& part : parts) {
    all.priority_limit = std::min(all.priority_limit, part.priority_limit);
    all.common = merge(all.common, part.common, most_rows, seed);
    const std::vector<double> keys = keys_of(part.rows, seed);
    for (Index row = 0; row < part.rows.size(); ++row) {
      const bool calibrates =
          row < part.calibration_rows && !std::ranges::binary_search(shaping_keys, keys[row]);
      entries.push_back(
          {calibrates ? part.priorities[row] : 2 + keys[row], keys[row], &part.rows, row});
    }
    for (Index col = 0; col < all.range.cols; ++col) {
      all.range(0, col) = std::min(all.range(0, col), part.range(0, col));
      all.range(1, col) = std::max(all.range(1, col), part.range(1, col));
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& e) { return std::tie(e.priority, e.key); });

  std::map<double, Index> known;
  for (const Entry& entry : entries) {
    if (const auto copy = known.find(entry.key); copy != known.end()) {
      all.rows.absorb(copy->second, *entry.rows, entry.row);
      continue;
    }
    const Index most = most_kept_rows(entry.rows->x.rows + entry.rows->y.rows);
    if (all.calibration_rows == most) all.priority_limit = all.priorities.back();
    const bool calibrates = entry.priority <= all.priority_limit && all.calibration_rows < most;
    if (!calibrates && all.rows.size() >= std::min(noise_model_rows, most)) continue;
    known[entry.key] = all.rows.size();
    all.rows.append(*entry.rows, entry.row);
    if (calibrates) all.priorities.push_back(entry.priority);
    all.calibration_rows += calibrates ? 1 : 0;
  }
  all.rows.most_copies = most_copies_in(all.rows);
  return all;
}

}  // namespace gprelm::detail
