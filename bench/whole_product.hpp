#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace gprelm::bench {

/// The operands of `Backend::whole_syrk`: `rows` rows of `width` random whole numbers, over the
/// whole range of so many bits, and sums that start at 0.
class WholeProduct {
 public:
  WholeProduct(detail::Backend& backend, Index width, Index rows, int bits);

  /// Adds the block's products to the sums.
  void add() const { backend_.whole_syrk(block_, sums_); }

  /// After one `add`: throws unless some sums, from all over the matrix, equal a plain loop's.
  /// cuBLAS picks its kernel by the size, so the tests' small blocks do not vouch for this one.
  void check_once_added() const;

 private:
  detail::Backend& backend_;
  std::shared_ptr<void> block_memory_;
  std::shared_ptr<void> sums_memory_;
  detail::WholeBlock block_;
  detail::WholeSums sums_;
};

}  // namespace gprelm::bench
