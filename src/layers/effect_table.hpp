// Learning one table of effects. data/effects.hpp says what that is.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "data/effects.hpp"
#include "data/sample.hpp"

namespace gprelm::detail {

/// The rows from which effects are learnt.
struct EffectRows {
  /// `inputs` must outlive this. `outputs` has a column for each row.
  EffectRows(const Sample& sample, HostMatrix outputs);

  const HostMatrix& inputs;
  HostMatrix outputs;           ///< Centred.
  std::vector<double> weights;  ///< Without the copies among the rows, and 1 for an average one.
  std::vector<Index> folds;
};

/// As a column of `Effects::columns`.
using EffectColumns = std::array<double, Effects::most_columns>;

inline EffectColumns one_column(Index column) { return {static_cast<double>(column), -1, -1}; }

class EffectTable {
 public:
  /// A table that is on trial is cross-fitted throughout, so that noise cannot look like a gain.
  enum class Use { model, trial };

  /// `rows` must outlive it. `number` is the table's place in its `Effects`.
  EffectTable(const EffectRows& rows, const EffectColumns& columns, Index number, Use use);

  /// Each row's cross-fitted effects, and then its count. They are standardised, or are all 0 if
  /// they do not vary.
  [[nodiscard]] HostMatrix values_at_rows() const;
  [[nodiscard]] bool varies(Index value) const { return gains_[value] > 0; }

  /// Appends its keys, and a column of values for each.
  void add_entries(std::vector<double>& keys, HostMatrix& values) const;

 private:
  /// A *cell* is the rows of one category in one fold.
  struct Cell {
    Index level;
    Index fold;
    bool stays = false;  ///< Whether its rows see their own targets; see `keep_own_folds`.
  };

  /// The number of rows, their weight, and their weighted outputs, of one category without a cell.
  [[nodiscard]] double sum_without(Index cell, Index what) const {
    return level_sums_(what, cells_[cell].level) -
           (cells_[cell].stays ? 0 : cell_sums_(what, cell));
  }
  void keep_own_folds(bool one_column);
  void choose_shrinkage();
  void standardise();
  /// sum(what) gives such sums.
  template <class Sum>
  void write_values(const Sum& sum, double* values) const;

  const EffectRows& rows_;
  Index number_;
  std::vector<std::uint64_t> level_hashes_;
  std::vector<Cell> cells_;
  std::vector<Index> cell_of_row_;
  HostMatrix level_sums_;
  HostMatrix cell_sums_;
  double shrinkage_ = 1;  ///< The weight of the prior mean, in rows.
  double least_count_ = 0;
  std::vector<double> offsets_;
  std::vector<double> gains_;
};

}  // namespace gprelm::detail
