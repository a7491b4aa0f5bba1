// Float64 kernels for AVX2 and AVX-512. BLAS packs a block once for each side of a Gram matrix, and
// is slow on triangles; these pack it once. Each does nothing where BLAS is the better choice, and
// then returns false or nothing.
#pragma once

#include <optional>

#include "backend/matrix.hpp"

namespace gprelm::detail::cpu {

/// c += a * a', on and below the diagonal.
[[nodiscard]] bool panel_syrk(ConstMatrix a, Matrix c);

/// b = factor^-1 * b.
[[nodiscard]] bool panel_trsm(ConstMatrix factor, Matrix b);

/// As `Backend::cholesky`. Its bits do not depend on the number of threads.
[[nodiscard]] std::optional<bool> panel_cholesky(int threads, Matrix a);

}  // namespace gprelm::detail::cpu
