#include "layers/combinations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "backend/outputs.hpp"
#include "backend/parallel.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

/// Chooses combinations of columns one at a time, each for what its effects add to a linear fit on
/// those chosen so far. Every output has a fit of its own.
class CombinationSearch {
 public:
  CombinationSearch(Job& job, const EffectRows& rows, std::span<const Index> columns)
      : job_(job), rows_(rows), residuals_(weighted(rows.outputs)) {
    std::vector<std::pair<double, Index>> ranked;
    std::vector<HostMatrix> singles;
    for (const Index column : columns) {
      singles.push_back(effects_of(one_column(column)));
      ranked.emplace_back(-gain_of(singles.back()), column);
    }
    for (HostMatrix& single : singles) take(std::move(single));
    std::ranges::sort(ranked);
    ranked.resize(std::min<std::size_t>(ranked.size(), mixing.most_combined_columns));
    for (const auto& [gain, column] : ranked) columns_.push_back(column);
  }

  std::vector<EffectColumns> run() {
    for (const Index column : columns_) propose_with(one_column(column));
    std::vector<EffectColumns> chosen;
    while (std::ssize(chosen) < mixing.most_combinations && !candidates_.empty()) {
      report_progress("learning categories", std::ssize(chosen), mixing.most_combinations);
      std::vector<double> gains;
      gains.reserve(candidates_.size());
      for (const Candidate& each : candidates_) gains.push_back(gain_of(each.effects));
      // The first of those that differ only by rounding errors.
      const double most = std::ranges::max(gains);
      const auto best =
          candidates_.begin() +
          (std::ranges::find_if(gains, [&](double gain) { return gain >= most * (1 - 1e-6); }) -
           gains.begin());
      const double left = sum_of_squared(residuals_.values.data(), residuals_.view().size());
      const double by_chance = mixing.combination_margin / static_cast<double>(residuals_.rows);
      if (most <= left * std::max(by_chance, mixing.least_combination_gain) + 1e-9) break;
      Candidate winner = std::move(*best);
      candidates_.erase(best);
      chosen.push_back(winner.columns);
      take(std::move(winner.effects));
      if (winner.columns.back() < 0) propose_with(winner.columns);
    }
    return chosen;
  }

 private:
  /// `effects` are what the fit so far cannot imitate of them.
  struct Candidate {
    EffectColumns columns;
    HostMatrix effects{};
  };

  /// A column for each output, times the square roots of the rows' weights.
  [[nodiscard]] HostMatrix weighted(const HostMatrix& values) const {
    HostMatrix result(values.cols, rows_.outputs.rows);
    for (Index row = 0; row < result.rows; ++row) {
      for (Index output = 0; output < result.cols; ++output) {
        result(row, output) = std::sqrt(rows_.weights[row]) * values(output, row);
      }
    }
    return result;
  }

  [[nodiscard]] HostMatrix effects_of(const EffectColumns& columns) const {
    return weighted(EffectTable(rows_, columns, 0, EffectTable::Use::trial).values_at_rows());
  }

  static double product_in(const HostMatrix& a, const HostMatrix& b, Index output) {
    const auto own = column_of(a, output);
    return std::transform_reduce(own.begin(), own.end(), column_of(b, output).begin(), 0.0);
  }

  /// Standardised effects have squares of about 1 a row, so these are as good as none.
  static double squares_in(const HostMatrix& effects, Index output) {
    return product_in(effects, effects, output) + 1e-6 * static_cast<double>(effects.rows);
  }

  /// Cross-fitting makes an effect fall where its own fold's targets are high. That is no signal,
  /// so only a positive correlation counts.
  [[nodiscard]] double gain_of(const HostMatrix& effects) const {
    double gain = 0;
    for (Index output = 0; output < effects.cols; ++output) {
      gain += std::pow(std::max(product_in(effects, residuals_, output), 0.0), 2) /
              squares_in(effects, output);
    }
    return gain;
  }

  static void project_out(const HostMatrix& direction, HostMatrix& values) {
    for (Index output = 0; output < values.cols; ++output) {
      const double part = product_in(direction, values, output) / squares_in(direction, output);
      for (Index row = 0; row < values.rows; ++row)
        values(row, output) -= part * direction(row, output);
    }
  }

  void take(HostMatrix effects) {
    for (const HostMatrix& direction : taken_) project_out(direction, effects);
    project_out(effects, residuals_);
    for (Candidate& each : candidates_) project_out(effects, each.effects);
    taken_.push_back(std::move(effects));
  }

  /// Adds as candidates these columns with each other one.
  void propose_with(const EffectColumns& base) {
    const Index first = std::ssize(candidates_);
    const Index size = std::ranges::find(base, -1) - base.begin();
    for (const Index column : columns_) {
      if (std::ranges::count(base, static_cast<double>(column)) > 0) continue;
      EffectColumns columns = base;
      columns[size] = static_cast<double>(column);
      std::ranges::inplace_merge(std::span(columns).first(size + 1),
                                 std::span(columns).first(size + 1).end() - 1);
      if (proposed_.insert(columns).second) candidates_.push_back({columns});
    }
    parallel_for(job_.threads(), std::ssize(candidates_) - first, [&](Index number) {
      Candidate& candidate = candidates_[first + number];
      candidate.effects = effects_of(candidate.columns);
      for (const HostMatrix& direction : taken_) project_out(direction, candidate.effects);
    });
  }

  Job& job_;
  const EffectRows& rows_;
  HostMatrix residuals_;
  std::vector<Index> columns_;
  std::vector<HostMatrix> taken_;
  std::vector<Candidate> candidates_;
  std::set<EffectColumns> proposed_;
};

}  // namespace

std::vector<EffectColumns> useful_combinations(Job& job, const EffectRows& rows,
                                               std::span<const Index> columns) {
  return CombinationSearch(job, rows, columns).run();
}

}  // namespace gprelm::detail
