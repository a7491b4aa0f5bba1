#include "layers/categories.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <unordered_map>
#include <unordered_set>
#include "backend/parallel.hpp"
#include "data/dates.hpp"
#include "data/encoding.hpp"
#include "layers/combinations.hpp"
#include "layers/effect_table.hpp"
#include "layers/mixed/tuning.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {
namespace {

EffectRows effect_rows(const Survey& survey, const Sample& sample, std::uint64_t seed) {
  HostMatrix outputs = shaping_outputs(survey, sample.y, mixing.most_effect_outputs, seed);
  if (survey.schema.classifies() && outputs.rows == 2) {  // Either class tells all.
    outputs = sample.y;
  }
  return {sample, std::move(outputs)};
}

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

/// The largest sample, less the rows that have a held-out row's group, or else its inputs.
Sample without_held_out(const Survey& survey) {
  const auto key = [](const Sample& of, Index row) {
    return of.groups.empty() ? keyed_row({.x = of.x.table()}, row, 0).key
                             : hash_combine(0, of.groups[row]);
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
                 std::span<const EffectColumns> tables, std::uint64_t seed, Network& network) {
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
  add_cycles(survey, network.inputs);

  const bool one_output = std::ssize(target_terms(schema)) <= (schema.classifies() ? 2 : 1);

  std::vector<Index> categorical;
  std::vector<EffectColumns> tables;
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
    for (const EffectColumns& columns : useful_combinations(job, rows, categorical))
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
