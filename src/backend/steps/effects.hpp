// The step that looks up the effects of categories.
#pragma once

#include <cstdint>

#include "backend/elements.hpp"

namespace gprelm::detail {

/// The hashes by which the entries of `Effects` are found. Model files depend on them.
namespace effect_hash {

inline constexpr Index folds = 12;

/// A row's fold follows from its group, or if that is NaN from its inputs. So the rows of a group
/// share one, and so do the copies of a row.
GPRELM_ANYWHERE inline Index fold(const double* inputs, Index count, double group) {
  std::uint64_t hash = std::isnan(group) ? 0 : hash_combine(0, group);
  for (Index at = 0; at < count && std::isnan(group); ++at) hash = hash_combine(hash, inputs[at]);
  return static_cast<Index>((hash_combine(hash, 0) >> 11U) % folds);
}

GPRELM_ANYWHERE inline std::uint64_t of_table(Index table) {
  return hash_combine(1, static_cast<double>(table));
}

/// `columns` are the table's, and -1 where it has fewer than `most`.
GPRELM_ANYWHERE inline std::uint64_t of_level(Index table, const double* columns, Index most,
                                              const double* inputs) {
  std::uint64_t hash = of_table(table);
  for (Index at = 0; at < most && columns[at] >= 0; ++at) {
    hash = hash_combine(hash_combine(hash, inputs[static_cast<Index>(columns[at])]), 0);
  }
  return hash;
}

GPRELM_ANYWHERE inline std::uint64_t without_fold(std::uint64_t level, Index fold) {
  return hash_combine(level, static_cast<double>(fold + 1));
}

/// The 53 bits that a double can hold.
GPRELM_ANYWHERE inline double key(std::uint64_t hash) {
  return static_cast<double>(hash_combine(hash, 0) >> 11U);
}

}  // namespace effect_hash

/// Gives each row's terms of the kind `effect` their values. See data/effects.hpp.
struct EffectStep {
  ConstMatrix inputs;  ///< The rows as the caller gave them.
  const Term* terms;
  ConstMatrix columns;
  ConstMatrix keys;
  ConstMatrix values;
  bool cross_fitted;
  Matrix out;          ///< One value for each of `terms`.
  ConstMatrix groups;  ///< Empty, or one for each row.

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.cols; }
  [[nodiscard]] Index item_values() const { return out.rows + 30 * columns.cols; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    const double group = groups.empty() ? double{NAN} : groups(0, row);
    const Index fold = cross_fitted ? effect_hash::fold(&inputs(0, row), inputs.rows, group) : 0;
    Index table = -1;
    Index entry = -1;
    for (Index at = 0; at < out.rows; ++at) {
      const Term& term = terms[at];
      if (term.kind != Term::Kind::effect) continue;
      if (term.effect_table() != table) {
        table = term.effect_table();
        entry = entry_of(table, row, fold);
      }
      out(at, row) = entry < 0 ? 0 : values(term.effect_value(), entry);
    }
  }

 private:
  [[nodiscard]] GPRELM_ANYWHERE Index find(std::uint64_t hash) const {
    const double key = effect_hash::key(hash);
    const Index at = count_up_to(keys.data, keys.rows, key) - 1;
    return at >= 0 && keys(at, 0) == key ? at : -1;
  }

  [[nodiscard]] GPRELM_ANYWHERE Index entry_of(Index table, Index row, Index fold) const {
    const std::uint64_t level =
        effect_hash::of_level(table, &columns(0, table), columns.rows, &inputs(0, row));
    Index entry = cross_fitted ? find(effect_hash::without_fold(level, fold)) : -1;
    if (entry < 0) entry = find(level);
    return entry < 0 ? find(effect_hash::of_table(table)) : entry;
  }
};

}  // namespace gprelm::detail
