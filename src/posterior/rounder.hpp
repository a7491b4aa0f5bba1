// From rows to whole numbers, and back.
#pragma once

#include <memory>

#include <optional>
#include "posterior/evaluate.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

/// A `Rounding` in a back end's memory. See `RowsToRound` for the order of a row's whole numbers.
class Rounder {
 public:
  Rounder(Backend& backend, const Network& network, const Rounding& rounding);

  /// How many whole numbers a row has.
  [[nodiscard]] Index width() const { return units_.rows; }
  /// The memory for so many rows of them.
  [[nodiscard]] Index bytes(Index rows) const { return WholeBlock::bytes(width(), rows); }

  /// Rounds a block that was filled to `Depth::last_inputs` into `memory`. From float64 it needs
  /// its unweighted features too. For the other arguments, see `RowsToRound`.
  WholeBlock round(const Block& block, void* memory, Fate* fates, Matrix features = {},
                   Matrix centring = {}) const;

  /// The lower triangle of the Gram matrix of [Phi Y] that sums of such blocks stand for.
  [[nodiscard]] Array gram_of(WholeSums sums) const;

 private:
  /// Where the extras' digits of one place start.
  [[nodiscard]] Index digit(int place) const { return nodes_ + place * extras_; }
  void add_digits(Matrix all) const;
  void add_centres(Matrix gram) const;

  Backend& backend_;
  Index nodes_;
  Index extras_;
  int bits_;
  bool from_float64_;
  std::optional<Float32Nodes> layer_;
  Array units_;    ///< What each whole number's 1 stands for.
  Array centres_;  ///< Of the features and the extras, in units of u as it is summed.
  std::shared_ptr<const float> feature_spans_;  ///< Their centres, then their gains.
  Array extra_spans_;
  RowsToRound rows_;
};

/// `evaluate` for rows of the posterior's own fit, at the features that the fit saw. If those were
/// rounded, the exact ones would not do: the residuals would no longer be orthogonal to the layer,
/// which growth relies on, and a leverage near 1 could pass 1.
Evaluation evaluate_as_fitted(Job& job, const Network& network, const Posterior& posterior,
                              const Rows& rows, Wanted wanted);

}  // namespace gprelm::detail
