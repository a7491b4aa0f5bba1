// What the float64 kernels for AVX2 and AVX-512 share. Highway includes this once for each
// instruction set, so its guard toggles.
#if defined(GPRELM_PANEL_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef GPRELM_PANEL_TILES
#undef GPRELM_PANEL_TILES
#else
#define GPRELM_PANEL_TILES
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>

#include "backend/matrix.hpp"

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE::tiles {  // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> tag;
using Vector = hn::Vec<decltype(tag)>;

// A panel is one vector's worth of rows of a matrix, column after column. A tile of three panels by
// one takes 12 of AVX2's 16 registers, or 24 of AVX-512's 32, and its operands take the rest.
constexpr auto side = static_cast<Index>(hn::MaxLanes(tag));
constexpr Index height = 3 * side;
using Square = std::array<Vector, side>;
using Tile = std::array<Square, 3>;

/// How many columns ahead the fourth is fetched.
constexpr Index lookahead = 32;

/// One column of a panel.
struct alignas(sizeof(Vector)) Column {
  std::array<double, side> values;
  [[nodiscard]] HWY_INLINE Vector load() const { return hn::Load(tag, values.data()); }
  HWY_INLINE void store(Vector vector) { hn::Store(vector, tag, values.data()); }
};

/// The three panels at `a`, `step` apart, times the transpose of the panel at `b`.
HWY_INLINE Tile product(const Column* a, Index step, const Column* b, Index depth) {
  Tile sum;
#pragma GCC unroll 8
  for (Index j = 0; j < side; ++j) sum[0][j] = sum[1][j] = sum[2][j] = hn::Zero(tag);
#pragma GCC unroll 4
  for (Index k = 0; k < depth; ++k) {
    hwy::Prefetch(b + k + lookahead);
    const Vector top = a[k].load();
    const Vector middle = a[step + k].load();
    const Vector low = a[2 * step + k].load();
#pragma GCC unroll 8
    for (Index j = 0; j < side; ++j) {
      const Vector factor = hn::Set(tag, b[k].values[j]);
      sum[0][j] = hn::MulAdd(top, factor, sum[0][j]);
      sum[1][j] = hn::MulAdd(middle, factor, sum[1][j]);
      sum[2][j] = hn::MulAdd(low, factor, sum[2][j]);
    }
  }
  // Were the sums themselves returned, a caller that keeps its tile in memory would make the
  // compiler store them at every step.
  Tile result;
#pragma GCC unroll 8
  for (Index j = 0; j < side; ++j) {
    result[0][j] = sum[0][j];
    result[1][j] = sum[1][j];
    result[2][j] = sum[2][j];
  }
  return result;
}

/// Copies the rows of `a` from `row` to a panel. Those above the first row are 0.
HWY_INLINE void pack(ConstMatrix a, Index row, Column* panel) {
  for (Index k = 0; k < a.cols; ++k) {
    if (row >= 0) {
      panel[k].store(hn::LoadU(tag, &a(row, k)));
    } else {
      for (Index i = 0; i < side; ++i) panel[k].values[i] = row + i < 0 ? 0 : a(row + i, k);
    }
  }
}

/// One step of forward substitution. `x` is where a square of columns starts in three panels,
/// `step` apart, and `known` is what the columns before it contribute. `diagonal` is the factor's
/// square there, and inverse(i) the reciprocal of its pivot i.
template <class Inverse>
HWY_INLINE void solve_tile(Tile known, const Column* diagonal, const Inverse& inverse, Column* x,
                           Index step) {
#pragma GCC unroll 8
  for (Index i = 0; i < side; ++i) {
#pragma GCC unroll 3
    for (Index part = 0; part < 3; ++part) {
      Column& entry = x[part * step + i];
      const Vector solved =
          hn::Mul(hn::Sub(entry.load(), known[part][i]), hn::Set(tag, inverse(i)));
      entry.store(solved);
#pragma GCC unroll 8
      for (Index j = i + 1; j < side; ++j) {
        known[part][j] = hn::MulAdd(solved, hn::Set(tag, diagonal[i].values[j]), known[part][j]);
      }
    }
  }
}

}  // namespace gprelm::detail::cpu::HWY_NAMESPACE::tiles
HWY_AFTER_NAMESPACE();
#endif

#endif
