// The factor of a Gram matrix plus a ridge, without forming it.
#pragma once

#include "backend/array.hpp"

namespace gprelm::detail {

/// QR of [top' right; ridge * I 0], left in the array that it returns. `right` may have no columns.
inline Array ridge_qr(Backend& backend, ConstMatrix top, ConstMatrix right, double ridge) {
  const Index width = top.rows;
  Array stack = zeros(backend, top.cols + width, width + right.cols);
  backend.add(1, Op::transposed, top, 0, stack.block(0, 0, top.cols, width));
  copy(backend, right, stack.block(0, width, right.rows, right.cols));
  fill(backend, stack.block(top.cols, 0, width, width).diagonal(), ridge);
  backend.qr(stack);
  return stack;
}

/// R', from what `ridge_qr` returned.
inline Array lower_factor(Backend& backend, ConstMatrix stack, Index width) {
  Array factor = transposed(backend, stack.block(0, 0, width, width));
  backend.clear_upper(factor);
  return factor;
}

}  // namespace gprelm::detail
