// The Cholesky factor, a band of rows at a time. A band's rows are a forward substitution with the
// rows above them, so each entry is computed once, in registers. Threads take the bands in turn,
// and one waits only when it reaches the rows of a band that is not finished.

#include <algorithm>
#include <atomic>
#include <cfloat>
#include <cmath>
#include <memory>
#include <vector>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "cpu/panels.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/panel_cholesky.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/panel_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

using namespace tiles;

/// Several tiles' rows share each reading of the rows above, which come from far in the cache.
constexpr Index band_rows = 48;
/// The packed copy takes half as much memory again, and past this order it outgrows the cache.
constexpr Index largest_order = 2200;

/// Rows and columns are numbered from the top of the padding: rows of the identity that round the
/// order up to whole bands. They go on top, where the triangle is narrow.
class Factorisation {
 public:
  explicit Factorisation(Matrix a)
      : a_(a),
        bands_(ceil_div(a.rows, band_rows)),
        padding_(bands_ * band_rows - a.rows),
        memory_(serial().allocate((start(bands_) + lookahead) * Index{sizeof(Column)})),
        inverses_(static_cast<std::size_t>(bands_ * band_rows)) {}

  bool run(int threads) {
    const auto order = static_cast<double>(a_.rows);
    parallel_for(useful_threads(threads, order * order * order / 3), bands_,
                 [this](Index band) HWY_ATTR { take_band(band); });
    return !failed_;
  }

 private:
  /// A band's panels reach to the end of its own rows. The odd column keeps them apart in the
  /// cache.
  static Index step(Index band) { return (band + 1) * band_rows + 1; }
  static Index start(Index band) {
    return band_rows / side * (band * (band + 1) / 2 * band_rows + band);
  }
  [[nodiscard]] Column* panel(Index row) const {
    const Index band = row / band_rows;
    return static_cast<Column*>(memory_.get()) + start(band) + row % band_rows / side * step(band);
  }

  void take_band(Index band) {
    const Index top = band * band_rows;
    pack_band(top);
    for (Index col = 0; col < top + band_rows; col += side) {
      const Index needed = std::min(band, col / band_rows + 1);
      for (int seen = 0; (seen = finished_.load()) < needed;) finished_.wait(seen);
      if (failed_) continue;
      for (Index row = top; row < top + band_rows; row += height) {
        if (col < row + height) solve(row, col);
      }
    }
    finished_ = static_cast<int>(band + 1);
    finished_.notify_all();
    unpack_band(top);
  }

  /// The square of columns from `col`, in the tile of rows from `row`.
  void solve(Index row, Index col) {
    const Index apart = step(row / band_rows);
    Column* x = panel(row);
    Column* diagonal = panel(col) + col;
    const Tile known = product(x, apart, panel(col), col);
    const double* inverses = &inverses_[col];
    const auto inverse = [inverses](Index i) { return inverses[i]; };
    if (col < row) return solve_tile(known, diagonal, inverse, x + col, apart);

    // The square on the diagonal is in this tile. It is factorised aside, and put back afterwards.
    std::array<Column, side> square;
    for (Index j = 0; j < side; ++j) {
      square[j].store(hn::Sub(diagonal[j].load(), known[(col - row) / side][j]));
    }
    factorise(square, col);
    solve_tile(known, square.data(), inverse, x + col, apart);
    std::ranges::copy(square, diagonal);
  }

  void factorise(std::array<Column, side>& square, Index col) {
    for (Index j = 0; j < side; ++j) {
      auto& column = square[j].values;
      const bool positive = column[j] > 0 && column[j] <= DBL_MAX;
      if (!positive) failed_ = true;
      column[j] = positive ? std::sqrt(column[j]) : 1;
      inverses_[col + j] = 1 / column[j];
      for (Index i = j + 1; i < side; ++i) column[i] *= inverses_[col + j];
      for (Index k = j + 1; k < side; ++k) {
        for (Index i = k; i < side; ++i) square[k].values[i] -= column[i] * column[k];
      }
    }
  }

  /// Calls whole(packed column, first entry) for each column of a band's panel that lies within the
  /// lower triangle of `a_`, and single(packed value, row, column) for the entries of the others.
  template <class Whole, class Single>
  HWY_INLINE void each_entry(Index top, const Whole& whole, const Single& single) {
    Column* first = panel(top);
    const Index apart = step(top / band_rows);
    for (Index col = 0; col < top + band_rows; ++col) {
      Column* packed = first + col;
      for (Index row = top; row < top + band_rows; row += side, packed += apart) {
        if (col >= padding_ && row >= col) {
          whole(*packed, &a_(row - padding_, col - padding_));
        } else {
          for (Index i = 0; i < side; ++i) single(packed->values[i], row + i, col);
        }
      }
    }
  }

  void pack_band(Index top) {
    each_entry(
        top,
        [](Column& packed, double* entries) HWY_ATTR { packed.store(hn::LoadU(tag, entries)); },
        [&](double& packed, Index row, Index col) {
          const bool inside = col >= padding_ && row >= col;
          packed = inside ? a_(row - padding_, col - padding_) : static_cast<double>(row == col);
        });
  }

  void unpack_band(Index top) {
    each_entry(
        top,
        [](Column& packed, double* entries) HWY_ATTR { hn::StoreU(packed.load(), tag, entries); },
        [&](double packed, Index row, Index col) {
          if (col >= padding_ && row >= col) a_(row - padding_, col - padding_) = packed;
        });
  }

  Matrix a_;
  Index bands_;
  Index padding_;
  std::shared_ptr<void> memory_;
  std::vector<double> inverses_;   ///< Of the pivots.
  std::atomic<int> finished_ = 0;  ///< Bands finish in order, for each needs all those above it.
  std::atomic<bool> failed_ = false;
};

std::optional<bool> panel_cholesky(int threads, Matrix a) {
  if (a.rows < 2 * band_rows || a.rows > largest_order) return std::nullopt;
  return Factorisation(a).run(threads);
}

#else

std::optional<bool> panel_cholesky(int /*threads*/, Matrix /*a*/) { return std::nullopt; }

#endif

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(panel_cholesky);

std::optional<bool> panel_cholesky(int threads, Matrix a) {
  return HWY_DYNAMIC_DISPATCH(panel_cholesky)(threads, a);
}

}  // namespace gprelm::detail::cpu
#endif
