#include "cpu/dense.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "cpu/blas.hpp"
#include "cpu/features.hpp"
#include "cpu/panels.hpp"

namespace gprelm::detail::cpu {
namespace {

double volume(Index a, Index b, Index c) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

Op flipped(Op op) { return op == Op::plain ? Op::transposed : Op::plain; }
Index depth(Op op, ConstMatrix a) { return op == Op::plain ? a.cols : a.rows; }

/// The part of `a` that holds these rows of op(a).
ConstMatrix rows_of(Op op, ConstMatrix a, Index first, Index count) {
  return op == Op::plain ? a.row_range(first, count) : a.col_range(first, count);
}

/// About half of n, on a boundary that suits the BLAS kernels' tiles.
Index split_point(Index n) { return ceil_div(n / 2, 8) * 8; }

void multiply(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c) {
  const bool plain = alpha == 1 && keep == 0 && op_a == Op::plain && op_b == Op::plain;
  if (plain && a.cols <= 24 && c.rows >= 64 && c.cols >= 4) return thin_product(a, b, c);
  blas::gemm(alpha, op_a, a, op_b, b, keep, c);
}

// BLAS solves triangles at a fraction of GEMM's rate, so halving leaves it only the small ones.
constexpr Index small_triangle = 32;

void solve_left(Op op, ConstMatrix factor, Matrix b) {
  const Index n = factor.rows;
  if (op == Op::plain && panel_trsm(factor, b)) return;
  if (n <= small_triangle) return blas::trsm_left(op, factor, b);
  const Index k = split_point(n);
  const ConstMatrix corner = factor.block(k, 0, n - k, k);
  const Matrix top = b.row_range(0, k);
  const Matrix bottom = b.row_range(k, n - k);
  if (op == Op::plain) {
    solve_left(op, factor.block(0, 0, k, k), top);
    blas::gemm(-1, op, corner, Op::plain, top, 1, bottom);
    solve_left(op, factor.block(k, k, n - k, n - k), bottom);
  } else {
    solve_left(op, factor.block(k, k, n - k, n - k), bottom);
    blas::gemm(-1, op, corner, Op::plain, bottom, 1, top);
    solve_left(op, factor.block(0, 0, k, k), top);
  }
}

}  // namespace

void gemm(int threads, double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
          Matrix c) {
  const double flops =
      2 * volume(std::max<Index>(c.rows, 8), std::max<Index>(c.cols, 8), depth(op_a, a));
  if (c.rows > c.cols) {
    parallel_strips(threads, c.rows, flops, [&](Index first, Index count) {
      multiply(alpha, op_a, rows_of(op_a, a, first, count), op_b, b, keep,
               c.row_range(first, count));
    });
  } else {
    parallel_strips(threads, c.cols, flops, [&](Index first, Index count) {
      multiply(alpha, op_a, a, op_b, rows_of(flipped(op_b), b, first, count), keep,
               c.col_range(first, count));
    });
  }
}

void syrk(int threads, double alpha, Op op, ConstMatrix a, double keep, Matrix c) {
  const Index n = c.rows;
  const int workers = useful_threads(threads, volume(n, n, depth(op, a)));
  if (workers == 1 && n <= 4096) {
    if (alpha == 1 && keep == 1 && op == Op::plain && panel_syrk(a, c)) return;
    return blas::syrk(alpha, op, a, keep, c);
  }

  // Square tiles below the diagonal come first; the triangles, half as costly, even out the end.
  const auto sides = static_cast<Index>(2 * std::ceil(std::sqrt(workers / 2.0)));
  const Index tile = std::clamp<Index>(ceil_div(ceil_div(n, sides), 8) * 8, 32, 1536);
  std::vector<Cell> tiles;
  for (Index col = 0; col < n; col += tile) {
    for (Index row = col + tile; row < n; row += tile) tiles.push_back({row, col});
  }
  for (Index at = 0; at < n; at += tile) tiles.push_back({at, at});
  parallel_for(workers, std::ssize(tiles), [&](Index task) {
    const auto [row, col] = tiles[task];
    const Matrix part = c.block(row, col, std::min(tile, n - row), std::min(tile, n - col));
    const ConstMatrix left = rows_of(op, a, row, part.rows);
    if (row == col) return blas::syrk(alpha, op, left, keep, part);
    blas::gemm(alpha, op, left, flipped(op), rows_of(op, a, col, part.cols), keep, part);
  });
}

void trsm(int threads, Op op, ConstMatrix factor, Matrix b) {
  parallel_strips(threads, b.cols, volume(b.rows, b.rows, b.cols), [&](Index first, Index count) {
    solve_left(op, factor, b.col_range(first, count));
  });
}

bool cholesky(int threads, Matrix a) {
  const Index n = a.rows;
  if (const std::optional<bool> definite = panel_cholesky(threads, a)) return *definite;
  if (n <= (threads == 1 ? 2048 : 256)) return blas::potrf(a);
  const Index k = split_point(n);
  const Matrix top = a.block(0, 0, k, k);
  const Matrix corner = a.block(k, 0, n - k, k);
  const Matrix bottom = a.block(k, k, n - k, n - k);
  if (!cholesky(threads, top)) return false;
  parallel_strips(threads, n - k, volume(n - k, k, k), [&](Index first, Index count) {
    blas::trsm_right(top, corner.row_range(first, count));
  });
  syrk(threads, -1, Op::plain, corner, 1, bottom);
  return cholesky(threads, bottom);
}

void cholesky_solve(int threads, ConstMatrix factor, Matrix b) {
  parallel_strips(
      threads, b.cols, 2 * volume(b.rows, b.rows, b.cols),
      [&](Index first, Index count) { blas::potrs(factor, b.col_range(first, count)); });
}

void qr(int threads, Matrix a) {
  constexpr Index panel_width = 64;
  HostMatrix t(panel_width, panel_width);
  const Index steps = std::min(a.rows, a.cols);
  for (Index at = 0; at < steps; at += panel_width) {
    const Index width = std::min(panel_width, steps - at);
    const Matrix panel = a.block(at, at, a.rows - at, width);
    const Matrix rest = a.block(at, at + width, a.rows - at, a.cols - at - width);
    blas::geqrt(panel, t.view());
    parallel_strips(threads, rest.cols, 4 * volume(rest.rows, rest.cols, width),
                    [&](Index first, Index count) {
                      blas::larfb(panel, t.view(), rest.col_range(first, count));
                    });
  }
}

Svd svd(HostMatrix a) {
  Svd result{{a.rows, a.cols}, {}, {a.cols, a.cols}};
  result.values = blas::gesdd(a.view(), result.u.view(), result.vt.view());
  return result;
}

}  // namespace gprelm::detail::cpu
