// One benchmark for each operation of a back end.
#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "harness.hpp"

namespace gprelm::bench {

/// What a device can do at best, measured without the library.
struct Rates {
  /// A timer of a plain copy of so many bytes within the device's memory.
  std::function<Timer(Index bytes)> copy;
  /// A timer of a bare GEMM of square matrices of this order.
  std::function<Timer(Index order)> gemm;
};

/// Registers operation/NAME. Operations on blocks of rows take the back end's own block size, and
/// factorisations a matrix of `order`; `shrink` divides both. A dense operation is raced against
/// "gemm", its flops at GEMM's rate, and any other against "copy", a copy of its largest operand.
/// `whole_syrk` is raced against "syrk", the back end's float64 product of the same shape.
void add_operations(const std::shared_ptr<detail::Backend>& backend, const Rates& rates,
                    Index order, Index shrink);

}  // namespace gprelm::bench
