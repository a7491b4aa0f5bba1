#include "layers/effect_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "backend/steps.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

// The rows of an `EffectTable`'s sums.
constexpr Index count_sum = 0;
constexpr Index weight_sum = 1;
constexpr Index first_output_sum = 2;

}  // namespace

EffectRows::EffectRows(const Sample& sample, HostMatrix uncentred)
    : inputs(sample.x), outputs(std::move(uncentred)) {
  const double mean_weight = sample.total_weight() / sample.total_count();
  for (Index row = 0; row < sample.size(); ++row) {
    weights.push_back(sample.weights[row] / sample.counts[row] / mean_weight *
                      sample.observations(row));
    folds.push_back(effect_hash::fold(&inputs.view()(0, row), inputs.rows, sample.group(row)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (Index output = 0; output < outputs.rows; ++output) {
    double sum = 0;
    for (Index row = 0; row < outputs.cols; ++row) sum += weights[row] * outputs(output, row);
    for (Index row = 0; row < outputs.cols; ++row) outputs(output, row) -= sum / total;
  }
}

EffectTable::EffectTable(const EffectRows& rows, const EffectColumns& columns, Index number,
                         Use use)
    : rows_(rows), number_(number) {
  std::unordered_map<std::uint64_t, Index> levels;
  std::vector<Index> cell_numbers;  // For each level and fold, or -1.
  for (Index row = 0; row < rows.inputs.cols; ++row) {
    const std::uint64_t hash = effect_hash::of_level(number, columns.data(), Effects::most_columns,
                                                     &rows.inputs.view()(0, row));
    const auto [found, added] = levels.try_emplace(hash, std::ssize(level_hashes_));
    if (added) {
      level_hashes_.push_back(hash);
      cell_numbers.resize(cell_numbers.size() + effect_hash::folds, -1);
    }
    Index& cell = cell_numbers[found->second * effect_hash::folds + rows.folds[row]];
    if (cell < 0) {
      cell = std::ssize(cells_);
      cells_.push_back({found->second, rows.folds[row]});
    }
    cell_of_row_.push_back(cell);
  }
  const Index height = first_output_sum + rows.outputs.rows;
  level_sums_ = {height, std::ssize(level_hashes_)};
  cell_sums_ = {height, std::ssize(cells_)};
  for (Index row = 0; row < rows.inputs.cols; ++row) {
    const Index cell = cell_of_row_[row];
    for (double* sums : {&cell_sums_(0, cell), &level_sums_(0, cells_[cell].level)}) {
      sums[count_sum] += 1;
      sums[weight_sum] += rows.weights[row];
      for (Index output = 0; output < rows.outputs.rows; ++output) {
        sums[first_output_sum + output] += rows.weights[row] * rows.outputs(output, row);
      }
    }
  }
  choose_shrinkage();
  if (use == Use::model) keep_own_folds(columns[1] < 0);
  standardise();
}

/// Cross-fitting has two failures, in which a category is better off with one value for all its
/// rows.
/// - A common category can be told from other inputs. Its effect then falls just where its own
/// fold's
///   targets are high, and trees learn that. One row among so many moves it far less.
/// - Where a category's rows all have the same inputs they share a fold, which would leave it no
///   effect at all. That matters if most rows are in such categories.
void EffectTable::keep_own_folds(bool one_column) {
  const auto is_whole = [&](Index cell) {
    return one_column &&
           level_sums_(count_sum, cells_[cell].level) == cell_sums_(count_sum, cell) &&
           cell_sums_(weight_sum, cell) >= mixing.fewest_recurring_rows;
  };
  double in_whole = 0;
  for (Index cell = 0; cell < cell_sums_.cols; ++cell)
    in_whole += is_whole(cell) ? cell_sums_(count_sum, cell) : 0;
  const bool recurring = 2 * in_whole > static_cast<double>(cell_of_row_.size());
  for (Index cell = 0; cell < cell_sums_.cols; ++cell) {
    cells_[cell].stays =
        level_sums_(count_sum, cells_[cell].level) >= mixing.common_category_rows ||
        (recurring && is_whole(cell));
  }
}

/// The power of 2 at which the cross-fitted effects predict best.
void EffectTable::choose_shrinkage() {
  constexpr int most_power = 8;
  double best_gain = 0;
  for (int power = 0; power <= most_power; ++power) {
    const double shrinkage = std::ldexp(1.0, power);
    double gain = 0;
    for (Index cell = 0; cell < cell_sums_.cols; ++cell) {
      const double factor = 1 / (std::max(sum_without(cell, weight_sum), 0.0) + shrinkage);
      for (Index what = first_output_sum; what < cell_sums_.rows; ++what) {
        const double effect = factor * sum_without(cell, what);
        gain += effect * (2 * cell_sums_(what, cell) - effect * cell_sums_(weight_sum, cell));
      }
    }
    if (power > 0 && gain <= best_gain + 1e-9) continue;
    best_gain = gain;
    shrinkage_ = shrinkage;
  }
}

template <class Sum>
void EffectTable::write_values(const Sum& sum, double* values) const {
  const Index outputs = rows_.outputs.rows;
  for (Index output = 0; output < outputs; ++output) {
    values[output] = sum(first_output_sum + output) / (std::max(sum(weight_sum), 0.0) + shrinkage_);
  }
  // An unknown category must not look rarer than any that a fit saw, or the layer would
  // extrapolate.
  values[outputs] = std::log1p(std::max(sum(count_sum), least_count_));
  for (Index at = 0; at <= outputs; ++at) {
    // A coarse grid hides the order of the sums, and float32 holds it exactly.
    values[at] = std::round(0x1p12 * clip((values[at] - offsets_[at]) * gains_[at], -Term::reach,
                                          Term::reach)) *
                 0x1p-12;
  }
}

void EffectTable::standardise() {
  const Index outputs = rows_.outputs.rows;
  offsets_.assign(static_cast<std::size_t>(outputs + 1), 0);
  gains_ = offsets_;
  least_count_ = sum_without(0, count_sum);
  std::vector<Moments> moments(offsets_.size());
  for (Index cell = 0; cell < cell_sums_.cols; ++cell) {
    least_count_ = std::min(least_count_, sum_without(cell, count_sum));
    const double weight = std::max(sum_without(cell, weight_sum), 0.0) + shrinkage_;
    for (Index at = 0; at <= outputs; ++at) {
      const double value = at < outputs ? sum_without(cell, first_output_sum + at) / weight
                                        : std::log1p(sum_without(cell, count_sum));
      moments[at].merge({cell_sums_(count_sum, cell), value, 0, value, value});
    }
  }
  offsets_.back() = moments.back().mean;
  for (Index at = 0; at <= outputs; ++at) {
    const double deviation = std::sqrt(moments[at].squared_deviations / moments[at].count);
    gains_[at] = deviation > 1e-9 ? 1 / deviation : 0;
  }
}

HostMatrix EffectTable::values_at_rows() const {
  HostMatrix values(std::ssize(gains_), std::ssize(cell_of_row_));
  for (Index row = 0; row < values.cols; ++row) {
    write_values([&](Index what) { return sum_without(cell_of_row_[row], what); }, &values(0, row));
  }
  return values;
}

void EffectTable::add_entries(std::vector<double>& keys, HostMatrix& values) const {
  values.rows = std::ssize(gains_);
  const auto add = [&](std::uint64_t hash, const auto& sum) {
    keys.push_back(effect_hash::key(hash));
    values.values.resize(static_cast<std::size_t>(values.rows * ++values.cols));
    write_values(sum, &values(0, values.cols - 1));
  };
  add(effect_hash::of_table(number_), [](Index /*what*/) { return 0.0; });
  for (Index level = 0; level < level_sums_.cols; ++level) {
    add(level_hashes_[level], [&](Index what) { return level_sums_(what, level); });
  }
  for (Index cell = 0; cell < cell_sums_.cols; ++cell) {
    if (cells_[cell].stays) continue;
    add(effect_hash::without_fold(level_hashes_[cells_[cell].level], cells_[cell].fold),
        [&](Index what) { return sum_without(cell, what); });
  }
}

}  // namespace gprelm::detail
