// The two products of the primal solver's loop, for AVX2 and AVX-512.
// BLAS packs a block once for each side of a Gram matrix, and solves triangles slowly; these pack
// it once. Each returns false, having done nothing, where BLAS is the better choice.
#pragma once

#include "backend/matrix.hpp"

namespace gprelm::detail::cpu {

/// c += a * a', on and below the diagonal.
[[nodiscard]] bool panel_syrk(ConstMatrix a, Matrix c);

/// b = factor^-1 * b.
[[nodiscard]] bool panel_trsm(ConstMatrix factor, Matrix b);

}  // namespace gprelm::detail::cpu
