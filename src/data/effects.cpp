#include "data/effects.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "backend/steps.hpp"

namespace gprelm::detail {

Effects Effects::on(Backend& backend) const {
  if (empty()) return *this;
  return {share(backend, columns), share(backend, keys), share(backend, values), cross_fitted};
}

Tensors Effects::store() const {
  Tensors stored;
  stored.put("columns", columns, Tensor::Type::int32);
  stored.put("keys", keys, Tensor::Type::int64);
  stored.put("values", values, Tensor::Type::float32);
  return stored;
}

Effects Effects::restore(Tensors stored, const std::vector<Term>& terms, Index columns) {
  Effects effects;
  if (stored.has("keys")) {
    effects.columns = stored.take("columns", most_columns, Tensors::any);
    effects.keys = stored.take("keys", Tensors::any, 1);
    effects.values = stored.take("values", Tensors::any, effects.keys.rows);
  }
  require_consistent(all_whole_in(effects.columns, -1, columns - 1) &&
                         all_within(effects.values, -largest_value, largest_value) &&
                         std::ranges::is_sorted(std::span(effects.keys.data, effects.keys.rows)),
                     "table of effects");
  for (const Term& term : terms) {
    require_consistent(
        term.kind != Term::Kind::effect || (is_whole_in(term.offset, 0, effects.columns.cols - 1) &&
                                            is_whole_in(term.fill, 0, effects.values.rows - 1)),
        "table of effects");
  }
  return effects;
}

Term Effects::add_fold_table() {
  const Index table = columns.cols;
  HostMatrix all_columns = host_copy(columns);
  std::vector<double> all_keys = host_copy(keys).values;
  HostMatrix all_values = host_copy(values);
  append_columns({most_columns, 1, -1}, all_columns);
  for (Index fold = -1; fold < effect_hash::folds; ++fold) {
    const std::uint64_t hash = effect_hash::of_table(table);
    all_keys.push_back(effect_hash::key(fold < 0 ? hash : effect_hash::without_fold(hash, fold)));
    append_columns({std::max<Index>(values.rows, 1), 1, static_cast<double>(fold)}, all_values);
  }
  *this = sorted_effects(std::move(all_columns), all_keys, all_values);
  return {.kind = Term::Kind::effect, .offset = static_cast<double>(table)};
}

Effects sorted_effects(HostMatrix columns, const std::vector<double>& keys,
                       const HostMatrix& values) {
  std::vector<std::pair<double, Index>> order;
  order.reserve(keys.size());
  for (const double key : keys) order.emplace_back(key, std::ssize(order));
  std::ranges::sort(order);
  HostMatrix sorted_keys(values.cols, 1);
  HostMatrix sorted_values(values.rows, values.cols);
  for (Index at = 0; at < values.cols; ++at) {
    sorted_keys(at, 0) = order[at].first;
    std::ranges::copy(column_of(values, order[at].second), &sorted_values(0, at));
  }
  return {shared_array(std::move(columns)), shared_array(std::move(sorted_keys)),
          shared_array(std::move(sorted_values))};
}

void Effects::apply(Backend& backend, ConstMatrix inputs, const Term* terms, Matrix encoded,
                    ConstMatrix groups) const {
  backend.apply({EffectStep{inputs, terms, columns, keys, values, cross_fitted, encoded, groups}});
}

std::vector<Index> columns_of(const Term& term, const Effects& effects) {
  if (term.kind != Term::Kind::effect) return {term.column};
  std::vector<Index> columns;
  for (Index at = 0; at < Effects::most_columns; ++at) {
    const double column = effects.columns(at, term.effect_table());
    if (column >= 0) columns.push_back(static_cast<Index>(column));
  }
  return columns;
}

}  // namespace gprelm::detail
