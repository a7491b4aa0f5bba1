// The rows that a kernel model compares every other row with.
#pragma once

#include "features/kernel_algebra.hpp"
#include "features/pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The hidden outputs of some rows, on a back end.
struct KernelBasis {
  /// Distances come from products, and keep their digits only if the rows are `centred` first.
  KernelBasis(Job& job, const Network& network, const View& x, bool centred);

  ConstArray centre;   ///< L x 1, or empty.
  ConstArray rows;     ///< L x N, less the centre.
  ConstArray squares;  ///< 1 x N.

  [[nodiscard]] Index size() const { return rows.cols; }
  /// The basis of the last rows alone.
  [[nodiscard]] KernelBasis last(Index count) const;

  /// A block's rows beside the basis. Any kernel's values follow from these.
  struct Comparison {
    Matrix rows;  ///< Less the centre.
    Matrix squares;
    Matrix products;  ///< N for each row.
  };
  Comparison compare(Block& block) const;
  /// How much of each row's room that takes.
  [[nodiscard]] Index compare_height() const { return rows.rows + size() + 1; }

  /// Writes N kernel values for each row. `out` may be the comparison's products.
  void kernel_values(Backend& lane, const Kernel& kernel, const Comparison& comparison,
                     Matrix out) const {
    lane.kernel(kernel, comparison.products, squares, comparison.squares, Part::whole, out);
  }
};

}  // namespace gprelm::detail
