#include "cpu/panels.hpp"

#include <algorithm>
#include <array>

#include "backend/cpu.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/panel_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

using namespace tiles;

/// Three panels of this many columns fit the first-level cache.
constexpr Index longest_run = 1024 / side;
/// Past these orders the panels outgrow the cache, and BLAS's deeper blocking does as well.
constexpr Index largest_gram = 2100;
constexpr Index largest_triangle = 320;

/// Room for so many columns of panels, which is at most 4.4 MB.
Scratch workspace(Index columns) { return Scratch((columns + lookahead) * Index{sizeof(Column)}); }

/// Adds to `c` the part of a tile at (row, col) that lies in its lower triangle.
HWY_INLINE void add_lower(const Tile& tile, Index row, Index col, Matrix c) {
#pragma GCC unroll 8
  for (Index j = 0; j < side; ++j) {
#pragma GCC unroll 3
    for (Index part = 0; part < 3; ++part) {
      const Index top = row + part * side;
      if (col + j < 0) continue;
      if (top >= col + j) {
        double* at = &c(top, col + j);
        hn::StoreU(hn::Add(hn::LoadU(tag, at), tile[part][j]), tag, at);
      } else if (top == col) {
        Column sums;
        sums.store(tile[part][j]);
        for (Index i = j; i < side; ++i) c(top + i, col + j) += sums.values[i];
      }
    }
  }
}

HWY_INLINE void prefetch_tile(ConstMatrix c, Index row, Index col) {
  for (Index j = col; j < col + side; ++j) {
    for (Index i = 0; i < height; i += 8) hwy::Prefetch(&c(row + i, j));
    hwy::Prefetch(&c(row + height - 1, j));
  }
}

bool panel_syrk(ConstMatrix a, Matrix c) {
  const Index n = c.rows;
  if (n < 2 * height || n > largest_gram || a.cols < height) return false;
  const Index run = ceil_div(a.cols, ceil_div(a.cols, longest_run));
  // Panels a power of 2 apart would compete for the same sets of the cache.
  const Index step = run + 2;
  // The rows that round n up to whole tiles go on top, where the triangle is narrow.
  const Index top = n - ceil_div(n, height) * height;
  const Scratch memory = workspace((n - top) / side * step);
  auto* panels = memory.as<Column>();
  const auto panel = [&](Index row) { return panels + (row - top) / side * step; };
  for (Index first = 0; first < a.cols; first += run) {
    const Index depth = std::min(run, a.cols - first);
    for (Index k = 0; k < depth; k += 8) {
      const ConstMatrix few = a.col_range(first + k, std::min<Index>(8, depth - k));
      for (Index row = top; row < n; row += side) pack(few, row, panel(row) + k);
    }
    for (Index row = top; row < n; row += height) {
      for (Index col = top % side; col < row + height; col += side) {
        if (col >= 0 && row >= col) prefetch_tile(c, row, col);
        add_lower(product(panel(row), step, panel(col), depth), row, col, c);
      }
    }
  }
  return true;
}

/// Swaps the off-diagonal quarters of ever larger squares.
HWY_INLINE Square transposed(Square s) {
#pragma GCC unroll 8
  for (Index i = 0; i < side; i += 2) {
    const Vector first = hn::InterleaveLower(tag, s[i], s[i + 1]);
    s[i + 1] = hn::InterleaveUpper(tag, s[i], s[i + 1]);
    s[i] = first;
  }
  if constexpr (side == 8) {
#pragma GCC unroll 4
    for (const Index i : {0, 1, 4, 5}) {
      const Vector first = hn::OddEvenBlocks(hn::SwapAdjacentBlocks(s[i + 2]), s[i]);
      s[i + 2] = hn::OddEvenBlocks(s[i + 2], hn::SwapAdjacentBlocks(s[i]));
      s[i] = first;
    }
  }
#pragma GCC unroll 4
  for (Index i = 0; i < side / 2; ++i) {
    const Vector first = hn::ConcatLowerLower(tag, s[i + side / 2], s[i]);
    s[i + side / 2] = hn::ConcatUpperUpper(tag, s[i + side / 2], s[i]);
    s[i] = first;
  }
  return s;
}

/// Copies the columns of `b` from `col` to a panel of b'.
HWY_INLINE void pack_transposed(ConstMatrix b, Index col, Column* panel) {
  for (Index next = 0; next < b.rows; next += side) {
    const Index row = std::min(next, b.rows - side);
    Square square;
    for (Index j = 0; j < side; ++j) square[j] = hn::LoadU(tag, &b(row, col + j));
    square = transposed(square);
    for (Index i = 0; i < side; ++i) panel[row + i].store(square[i]);
  }
}

HWY_INLINE void unpack_transposed(const Column* panel, Index col, Matrix b) {
  for (Index next = 0; next < b.rows; next += side) {
    const Index row = std::min(next, b.rows - side);
    Square square;
    for (Index i = 0; i < side; ++i) square[i] = panel[row + i].load();
    square = transposed(square);
    for (Index j = 0; j < side; ++j) hn::StoreU(square[j], tag, &b(row, col + j));
  }
}

/// The factor's panels, each up to the diagonal, where it has reciprocals. The first `padding` rows
/// and columns are 0.
void pack_triangle(ConstMatrix factor, Index padding, Column* panel) {
  for (Index row = -padding; row < factor.rows; row += side) {
    std::fill_n(panel, padding, Column{});
    pack(factor.col_range(0, row + side), row, panel + padding);
    for (Index i = std::max<Index>(0, -row); i < side; ++i) {
      panel[padding + row + i].values[i] = 1 / factor(row + i, row + i);
    }
    panel += padding + row + side;
  }
}

/// Forward substitution in three panels of b', each of `size` columns.
HWY_INLINE void substitute(const Column* triangle, Column* x, Index size) {
  for (Index row = 0; row < size; row += side) {
    const Tile tile = product(x, size, triangle, row);
    const Column* diagonal = triangle + row;
    solve_tile(
        tile, diagonal, [&](Index i) { return diagonal[i].values[i]; }, x + row, size);
    triangle += row + side;
  }
}

bool panel_trsm(ConstMatrix factor, Matrix b) {
  const Index n = factor.rows;
  if (n < 2 * height || n > largest_triangle || b.cols < height) return false;
  const Index size = ceil_div(n, side) * side;
  const Index padding = size - n;
  const Scratch memory = workspace(3 * size + size * (size + side) / (2 * side));
  auto* x = memory.as<Column>();
  Column* triangle = x + 3 * size;
  pack_triangle(factor, padding, triangle);
  std::fill_n(x, 3 * size, Column{});
  const auto panel = [&](Index part) { return x + part * size + padding; };
  for (Index end = b.cols, width = 0; end > 0; end -= width) {
    // Panels may overlap within a tile, but none can be narrower than a vector.
    width = end > height && end < height + side ? 2 * side : std::min(end, height);
    const auto at = [&](Index part) { return std::min(end - width + part * side, end - side); };
    for (Index part = 0; part < 3; ++part) pack_transposed(b, at(part), panel(part));
    substitute(triangle, x, size);
    for (Index part = 0; part < 3; ++part) unpack_transposed(panel(part), at(part), b);
  }
  return true;
}

#else

bool panel_syrk(ConstMatrix /*a*/, Matrix /*c*/) { return false; }
bool panel_trsm(ConstMatrix /*factor*/, Matrix /*b*/) { return false; }

#endif

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(panel_syrk);
HWY_EXPORT(panel_trsm);

bool panel_syrk(ConstMatrix a, Matrix c) { return HWY_DYNAMIC_DISPATCH(panel_syrk)(a, c); }
bool panel_trsm(ConstMatrix factor, Matrix b) {
  return HWY_DYNAMIC_DISPATCH(panel_trsm)(factor, b);
}

}  // namespace gprelm::detail::cpu
#endif
