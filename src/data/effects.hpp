// Categories as numbers, at a cost that does not grow with how many there are.
//
// A *table* of effects belongs to one column of categories, or to a combination of two or three.
// For each category or combination that the rows had, it gives the shrunken mean of each output,
// and the logarithm of the number of rows. A missing value is a category like any other.
//
// A training row whose own target went into its effect would look easier than a new row. So the
// effects are *cross-fitted*: a hash of a row's inputs, or its group, puts it in one of twelve
// folds, and a fit sees the effects of the other eleven. Predictions use all twelve.
#pragma once

#include <vector>

#include "backend/array.hpp"
#include "backend/backend.hpp"
#include "data/tensors.hpp"

namespace gprelm::detail {

/// In host memory, unless it came from `on`. It is empty if the model has no effects.
struct Effects {
  static constexpr Index most_columns = 3;

  /// A column for each table: the columns of the caller's that it combines, and then -1.
  ConstArray columns{};
  /// One column, rising; see `effect_hash`. A table has an entry for each category, one for that
  /// category without each fold in which it had rows, and one for all unknown categories.
  ConstArray keys{};
  ConstArray values{};  ///< A column for each key: the standardised effects, and then the count.
  bool cross_fitted = true;

  [[nodiscard]] bool empty() const { return keys.empty(); }

  [[nodiscard]] Effects on(Backend& backend) const;
  [[nodiscard]] Tensors store() const;
  /// Throws unless they suit these terms, of a table with so many columns.
  static Effects restore(Tensors stored, const std::vector<Term>& terms, Index columns);

  /// Adds a table of no columns, and returns its term: a training row's fold, or -1 for a new row.
  Term add_fold_table();

  /// Completes what `Backend::encode` made of some rows. `inputs` has the rows themselves, and
  /// `groups` may be empty. All is in the back end's memory.
  void apply(Backend& backend, ConstMatrix inputs, const Term* terms, Matrix encoded,
             ConstMatrix groups) const;
};

/// Effects from entries in any order.
Effects sorted_effects(HostMatrix columns, const std::vector<double>& keys,
                       const HostMatrix& values);

/// The columns of the caller's on which a term depends.
std::vector<Index> columns_of(const Term& term, const Effects& effects);

}  // namespace gprelm::detail
