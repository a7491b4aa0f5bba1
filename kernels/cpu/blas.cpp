#include "cpu/blas.hpp"

#include <cblas.h>
#include <lapack.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "cpu/blas_library.hpp"

namespace gprelm::detail::blas {
namespace {

/// A size as the 32-bit integer that BLAS and LAPACK take.
int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    fail(Code::memory, "a matrix side of {} is more than BLAS can index", size);
  }
  return static_cast<int>(size);
}

/// A matrix's sizes, narrowed. LAPACK takes each of them by address.
struct Sides {
  explicit Sides(ConstMatrix a)
      : rows(narrow(a.rows)), cols(narrow(a.cols)), stride(narrow(std::max<Index>(a.stride, 1))) {}

  int rows;
  int cols;
  int stride;
};

CBLAS_TRANSPOSE transpose(Op op) { return op == Op::plain ? CblasNoTrans : CblasTrans; }
/// The number of columns of op(a).
int depth(Op op, const Sides& a) { return op == Op::plain ? a.cols : a.rows; }

void check(int info, const char* routine) {
  if (info < 0) fail(Code::numerical, "{} rejected its argument {}", routine, -info);
}

/// Runs call(work, size, info) once to learn the best size of its workspace, and once with it.
/// LAPACK works that size out in 32 bits, and past them gives a wrong one that it then overruns. So
/// the caller gives `least`, the size below which the routine cannot work.
template <class Call>
void with_workspace(const char* routine, Index order, Index least, const Call& call) {
  if (least > std::numeric_limits<int>::max()) {
    fail(Code::memory, "at order {}, {} needs a workspace of {} values, more than LAPACK can index",
         order, routine, least);
  }
  const Turn turn;
  int info = 0;
  double best = 0;
  call(&best, -1, &info);
  check(info, routine);
  std::vector<double> work(static_cast<std::size_t>(std::max(least, static_cast<Index>(best))));
  call(work.data(), narrow(std::ssize(work)), &info);
  if (info != 0) fail(Code::numerical, "{} failed with info {}", routine, info);
}

/// Calls add(part of the depth, what `c` is to keep) for a product that adds to `c`. A long one
/// goes in parts, so that it can be cancelled.
template <class Add>
void by_depth(Index total, double keep, ConstMatrix c, const Add& add) {
  const double fitting = most_flops_at_once / static_cast<double>(2 * c.size() + 1);
  const Index step = std::max<Index>(static_cast<Index>(fitting), 256);
  for (Index first = 0; first == 0 || first < total; first += step) {
    const auto part = [&](Op op, ConstMatrix a) {
      const Index count = std::min(step, total - first);
      return op == Op::plain ? a.col_range(first, count) : a.row_range(first, count);
    };
    add(part, first == 0 ? keep : 1);
  }
}

void trsm(CBLAS_SIDE side, Op op, ConstMatrix factor, Matrix b) {
  const Sides of_factor(factor);
  const Sides of_b(b);
  const Turn turn;
  if (side == CblasLeft && b.cols == 1) {
    return cblas_dtrsv(CblasColMajor, CblasLower, transpose(op), CblasNonUnit, of_b.rows,
                       factor.data, of_factor.stride, b.data, 1);
  }
  cblas_dtrsm(CblasColMajor, side, CblasLower, transpose(op), CblasNonUnit, of_b.rows, of_b.cols, 1,
              factor.data, of_factor.stride, b.data, of_b.stride);
}

}  // namespace

void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c) {
  const Sides of_a(a);
  const Sides of_b(b);
  Sides of_c(c);
  const Turn turn;
  // For one column GEMM would spend most of its time packing `a`.
  if (c.cols == 1 && op_b == Op::plain && !a.empty()) {
    if (keep == 0) std::fill_n(c.data, c.rows, 0.0);  // Some releases would keep a NaN.
    return cblas_dgemv(CblasColMajor, transpose(op_a), of_a.rows, of_a.cols, alpha, a.data,
                       of_a.stride, b.data, 1, keep, c.data, 1);
  }
  // OpenBLAS's AVX-512 kernel for small products would call malloc for these last rows.
  if (const Index last = c.rows % 8; op_a == Op::plain && op_b == Op::plain && last <= 4 &&
                                     a.cols >= 16 && last > 0 && c.size() <= 1'000'000 / a.cols) {
    of_c.rows -= static_cast<int>(last);
    for (Index row = of_c.rows; row < c.rows && !c.empty(); ++row) {
      for (Index col = 0; col < c.cols && keep == 0; ++col) c(row, col) = 0;
      cblas_dgemv(CblasColMajor, CblasTrans, of_b.rows, of_b.cols, alpha, b.data, of_b.stride,
                  &a(row, 0), of_a.stride, keep, &c(row, 0), of_c.stride);
    }
  }
  by_depth(depth(op_a, of_a), keep, c, [&](const auto& part, double kept) {
    const ConstMatrix left = part(op_a, a);
    const ConstMatrix right = part(op_b == Op::plain ? Op::transposed : Op::plain, b);
    cblas_dgemm(CblasColMajor, transpose(op_a), transpose(op_b), of_c.rows, of_c.cols,
                depth(op_a, Sides(left)), alpha, left.data, of_a.stride, right.data, of_b.stride,
                kept, c.data, of_c.stride);
  });
}

void syrk(double alpha, Op op, ConstMatrix a, double keep, Matrix c) {
  const Sides of_a(a);
  const Sides of_c(c);
  const Turn turn;
  by_depth(depth(op, of_a), keep, c, [&](const auto& part, double kept) {
    const ConstMatrix some = part(op, a);
    cblas_dsyrk(CblasColMajor, CblasLower, transpose(op), of_c.rows, depth(op, Sides(some)), alpha,
                some.data, of_a.stride, kept, c.data, of_c.stride);
  });
}

void trsm_left(Op op, ConstMatrix factor, Matrix b) { trsm(CblasLeft, op, factor, b); }
void trsm_right(ConstMatrix factor, Matrix b) { trsm(CblasRight, Op::transposed, factor, b); }

bool potrf(Matrix a) {
  const Sides of_a(a);
  int info = 0;
  const Turn turn;
  LAPACK_dpotrf("L", &of_a.rows, a.data, &of_a.stride, &info);
  check(info, "dpotrf");
  // OpenBLAS reports success on NaN.
  for (Index i = 0; i < a.rows; ++i) {
    if (!std::isfinite(a(i, i))) return false;
  }
  return info == 0;
}

void potrs(ConstMatrix factor, Matrix b) {
  if (b.cols == 1) {
    trsm_left(Op::plain, factor, b);
    return trsm_left(Op::transposed, factor, b);
  }
  const Sides of_factor(factor);
  const Sides of_b(b);
  int info = 0;
  const Turn turn;
  LAPACK_dpotrs("L", &of_b.rows, &of_b.cols, factor.data, &of_factor.stride, b.data, &of_b.stride,
                &info);
  check(info, "dpotrs");
}

std::vector<double> syevd(Matrix a, bool vectors) {
  const Sides of_a(a);
  std::vector<double> values(static_cast<std::size_t>(a.rows));
  const int integer_count = narrow(5 * a.rows + 3);
  std::vector<int> integers(static_cast<std::size_t>(integer_count));
  const Index n = a.rows;
  const Index least = vectors ? 2 * n * n + 6 * n + 1 : 2 * n + 1;
  with_workspace("dsyevd", n, least, [&](double* work, int size, int* info) {
    // The two-stage reduction runs at GEMM's rate, but gives no vectors.
    if (vectors || a.rows < 1024) {
      LAPACK_dsyevd(vectors ? "V" : "N", "L", &of_a.rows, a.data, &of_a.stride, values.data(), work,
                    &size, integers.data(), &integer_count, info);
    } else {
      LAPACK_dsyevd_2stage("N", "L", &of_a.rows, a.data, &of_a.stride, values.data(), work, &size,
                           integers.data(), &integer_count, info);
    }
  });
  return values;
}

std::vector<double> gesdd(Matrix a, Matrix u, Matrix vt) {
  const Sides of_a(a);
  const Sides of_u(u);
  const Sides of_vt(vt);
  std::vector<double> values(static_cast<std::size_t>(a.cols));
  std::vector<int> integers(8 * values.size());
  // A tall matrix is first reduced by QR, whose factor takes another n x n.
  const Index n = a.cols;
  const Index least = (a.rows >= 11 * n / 6 ? 4 : 3) * n * n + 7 * n + (a.rows - n);
  with_workspace("dgesdd", n, least, [&](double* work, int size, int* info) {
    LAPACK_dgesdd("S", &of_a.rows, &of_a.cols, a.data, &of_a.stride, values.data(), u.data,
                  &of_u.stride, vt.data, &of_vt.stride, work, &size, integers.data(), info);
  });
  return values;
}

void geqrt(Matrix panel, Matrix t) {
  const Sides of_panel(panel);
  const Sides of_t(t);
  int info = 0;
  const Turn turn;
  LAPACK_dgeqrt3(&of_panel.rows, &of_panel.cols, panel.data, &of_panel.stride, t.data, &of_t.stride,
                 &info);
  check(info, "dgeqrt3");
}

void larfb(ConstMatrix panel, ConstMatrix t, Matrix c) {
  HostMatrix work(c.cols, panel.cols);
  const Sides of_panel(panel);
  const Sides of_t(t);
  const Sides of_c(c);
  const Sides of_work(work.view());
  const Turn turn;
  LAPACK_dlarfb("L", "T", "F", "C", &of_c.rows, &of_c.cols, &of_panel.cols, panel.data,
                &of_panel.stride, t.data, &of_t.stride, c.data, &of_c.stride, work.values.data(),
                &of_work.stride);
}

}  // namespace gprelm::detail::blas
