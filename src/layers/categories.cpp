#include "layers/categories.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <unordered_map>
#include <unordered_set>
#include "backend/outputs.hpp"
#include "backend/parallel.hpp"
#include "data/encoding.hpp"
#include "layers/effect_table.hpp"
#include "layers/mixed/tuning.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {
namespace {

using Columns = EffectTable::Columns;

Columns one_column(Index column) { return {static_cast<double>(column), -1, -1}; }

EffectRows effect_rows(const Survey& survey, const Sample& sample, std::uint64_t seed) {
  HostMatrix outputs = shaping_outputs(survey, sample.y, mixing.most_effect_outputs, seed);
  if (survey.schema.classifies() && outputs.rows == 2) {  // Either class tells all.
    outputs = sample.y;
  }
  return {sample, std::move(outputs)};
}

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

  std::vector<Columns> run() {
    for (const Index column : columns_) propose_with(one_column(column));
    std::vector<Columns> chosen;
    while (std::ssize(chosen) < mixing.most_combinations && !candidates_.empty()) {
      job_.report("learning categories", std::ssize(chosen), mixing.most_combinations);
      std::vector<double> gains;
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
    Columns columns;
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

  [[nodiscard]] HostMatrix effects_of(const Columns& columns) const {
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
  void propose_with(const Columns& base) {
    const Index first = std::ssize(candidates_);
    const Index size = std::ranges::find(base, -1) - base.begin();
    for (const Index column : columns_) {
      if (std::ranges::count(base, static_cast<double>(column)) > 0) continue;
      Columns columns = base;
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
  std::set<Columns> proposed_;
};

/// A missing or unknown category gets each indicator's mean, which puts it among the known ones.
void fill_indicators(const Survey& survey, std::vector<Term>& terms) {
  const Sample& sample = survey.sample;
  for (Term& term : terms) {
    if (term.kind != Term::Kind::category) continue;
    double own = 0;
    double known = 0;
    for (Index row = 0; row < sample.size(); ++row) {
      own += sample.x(term.column, row) == term.offset ? sample.counts[row] : 0;
      known += sample.x(term.column, row) >= 0 ? sample.counts[row] : 0;
    }
    term.fill = own / std::max(known, 1.0);
  }
}

Index categories_in(const Schema& schema, Index column) {
  return std::ssize(schema.inputs[column].categories);
}

/// The largest sample, less the rows that have a held-out row's inputs.
Sample without_held_out(const Survey& survey) {
  const auto key = [](const Sample& of, Index row) {
    return keyed_row({.x = of.x.table()}, row, 0).key;
  };
  std::unordered_set<std::uint64_t> held;
  for (Index row = 0; row < survey.held_out; ++row) held.insert(key(survey.sample, row));
  const Sample& all = survey.largest_sample();
  std::vector<Index> others;
  for (Index row = 0; row < all.size(); ++row) {
    if (!held.contains(key(all, row))) others.push_back(row);
  }
  return all.take(others);
}

void add_effects(Job& job, const Survey& survey, const Sample& sample,
                 std::span<const Columns> tables, std::uint64_t seed, Network& network) {
  const EffectRows rows = effect_rows(survey, sample, seed);
  std::vector<std::optional<EffectTable>> learnt(tables.size());
  parallel_for(job.threads(), std::ssize(tables), [&](Index number) {
    learnt[number].emplace(rows, tables[number], number, EffectTable::Use::model);
  });
  std::vector<double> keys;
  HostMatrix values;
  for (Index number = 0; number < std::ssize(tables); ++number) {
    const EffectTable& table = learnt[number].value();
    const auto column = static_cast<Index>(tables[number].front());

    const std::size_t before = network.inputs.size();
    for (Index value = 0; value <= rows.outputs.rows; ++value) {
      if (!table.varies(value)) continue;
      network.inputs.push_back({.kind = Term::Kind::effect,
                                .column = column,
                                .offset = static_cast<double>(number),
                                .fill = static_cast<double>(value)});
    }
    if (network.inputs.size() > before) table.add_entries(keys, values);
  }
  if (keys.empty()) return;
  HostMatrix columns(Effects::most_columns, std::ssize(tables));
  for (Index at = 0; at < columns.cols; ++at) std::ranges::copy(tables[at], &columns(0, at));
  network.effects = sorted_effects(std::move(columns), keys, values);
}

}  // namespace

bool inputs_recur(const Survey& survey) {
  const Sample& sample = survey.sample;
  struct Repeats {
    double rows = 0;
    Index targets = 0;
  };
  std::unordered_map<std::uint64_t, Repeats> inputs(sample.counts.size());
  for (Index row = 0; row < sample.size(); ++row) {
    Repeats& own = inputs[keyed_row({.x = sample.x.table()}, row, 0).key];
    own.rows += sample.counts[row];
    ++own.targets;
  }
  // One input that is very common must not decide, so each counts for only a few rows.
  constexpr double most_rows = 16;
  double all = 0;
  double disputed = 0;
  for (const auto& [key, own] : inputs) {
    all += std::min(own.rows, most_rows);
    disputed += own.targets > 1 ? std::min(own.rows, most_rows) : 0;
  }
  if (2 * disputed > all) return true;
  if (all < 2 * static_cast<double>(inputs.size())) return false;
  for (Index column = 0; column < sample.x.rows; ++column) {
    if (categories_in(survey.schema, column) <= most_indicators_beside_effects) continue;
    std::unordered_set<std::uint64_t> seen;
    for (Index row = 0; row < sample.size(); ++row)
      seen.insert(hash_combine(0, sample.x(column, row)));
    if (inputs.size() < 2 * seen.size()) return true;
  }
  return false;
}

void encode_with_effects(Job& job, const Survey& survey, bool thorough, std::uint64_t seed,
                         Network& network) {
  const Schema& schema = survey.schema;
  // Indicators need no cross-fitting. So where inputs recur there are as many as the sample has
  // room for.
  const Index room = (Index{1} << 25) / survey.sample.size() / network.columns;
  const Index most_indicators =
      !thorough && inputs_recur(survey)
          ? std::clamp(room, most_indicators_beside_effects, mixing.most_recurring_indicators)
          : most_indicators_beside_effects;
  network.inputs = input_terms(schema, Layer::grown, survey.tail_scales, most_indicators);
  fill_indicators(survey, network.inputs);

  const bool one_output = std::ssize(target_terms(schema)) <= (schema.classifies() ? 2 : 1);

  std::vector<Index> categorical;
  std::vector<Columns> tables;
  for (Index column = 0; column < network.columns; ++column) {
    const Index categories = categories_in(schema, column);
    if (categories > 1) categorical.push_back(column);
    if (categories > most_indicators) tables.push_back(one_column(column));
    if (categories > 0 && categories <= most_indicators && schema.inputs[column].missing > 0) {
      network.inputs.push_back({.kind = Term::Kind::missing, .column = column});
    }
  }
  if (thorough && categorical.size() > 1) {
    // The held-out rows must not choose. More rows than this would cost memory, and tell little
    // more.
    const Index most = (Index{1} << 16) / (one_output ? 1 : mixing.most_effect_outputs);
    std::vector<Index> shaping(
        static_cast<std::size_t>(std::min(survey.sample.size() - survey.held_out, most)));
    std::iota(shaping.begin(), shaping.end(), survey.held_out);
    const Sample sample = survey.sample.take(shaping);
    const EffectRows rows = effect_rows(survey, sample, seed);
    for (const Columns& columns : CombinationSearch(job, rows, categorical).run())
      tables.push_back(columns);
  }
  // Trees can find a trace of a row's target in the other rows' effects. So where there will be
  // trees, the rows that judge and calibrate the model give nothing to any effect.
  if (!tables.empty())
    add_effects(job, survey, thorough ? without_held_out(survey) : survey.largest_sample(), tables,
                seed, network);
  // A table of nothing but identifiers leaves no term, and a layer needs one.
  if (network.inputs.empty()) network.inputs.push_back({.gain = 0});
}

}  // namespace gprelm::detail
