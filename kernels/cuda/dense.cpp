#include "cuda/dense.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/fail.hpp"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

// cuSOLVER has been measured as much as twice as slow on the upper triangle.
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr cudaDataType real = CUDA_R_64F;
constexpr double one = 1;
constexpr double zero = 0;

// These were the quickest on an H100. docs/architecture.md has the reasons.
/// A Gram matrix up to this order is formed in strips of so many rows.
constexpr Index largest_batched_gram = 1800;
constexpr Index gram_strip = 128;
/// A product's batches have about so many tiles of this side for each multiprocessor.
constexpr Index tile_side = 64;
constexpr Index tiles_a_multiprocessor = 4;
/// From this many columns on, a triangular solve is quicker by halves than by cuBLAS's own.
constexpr Index fewest_columns_by_halves = 2048;

cublasOperation_t operation(Op op) { return op == Op::plain ? CUBLAS_OP_N : CUBLAS_OP_T; }
Index depth(Op op, ConstMatrix a) { return op == Op::plain ? a.cols : a.rows; }
Index leading(ConstMatrix a) { return std::max<Index>(a.stride, 1); }

std::shared_ptr<int> allocate_info(Pool& pool) {
  return std::static_pointer_cast<int>(pool.allocate(sizeof(int)));
}

/// The limit went with cuSOLVER 12, which is CUDA 13's.
bool is_beyond_old_eigensolver(Index order) {
  if (order <= 32768) return false;
  int major = 0;
  check(cusolverGetProperty(MAJOR_VERSION, &major), "cusolverGetProperty");
  return major < 12;
}

}  // namespace

Dense::Gram Dense::chosen_gram() {
  const char* setting = std::getenv("GPRELM_CUDA_GRAM");
  const std::string_view name = setting == nullptr ? "auto" : setting;
  if (name == "auto") return Gram::automatic;
  if (name == "syrk") return Gram::syrk;
  if (name == "gemm") return Gram::gemm;
  if (name == "batched") return Gram::batched;
  fail(Code::option, "GPRELM_CUDA_GRAM is \"{}\"; use auto, syrk, gemm or batched", name);
}

Dense::Dense(cudaStream_t stream, const Libraries& libraries, Pool& pool, Index multiprocessors)
    : stream_(stream),
      blas_(libraries.blas.get()),
      solver_(libraries.solver.get()),
      params_(libraries.params.get()),
      pool_(pool),
      multiprocessors_(multiprocessors) {}

void* Dense::host_workspace(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // One wait frees many.
  if (constexpr std::size_t most_bytes = std::size_t{32} << 20; host_bytes_ > most_bytes) {
    check(cudaStreamSynchronize(stream_), "queued work");
    host_workspaces_.clear();
    host_bytes_ = 0;
  }
  host_bytes_ += bytes;
  return host_workspaces_.emplace_back(bytes).data();
}

void Dense::gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
                 Matrix c) {
  if (c.empty()) return;
  check(cublasDgemm_64(blas_, operation(op_a), operation(op_b), c.rows, c.cols, depth(op_a, a),
                       &alpha, a.data, leading(a), b.data, leading(b), &keep, c.data, leading(c)),
        "cublasDgemm");
}

/// c = a * b' + keep * c. A small product has too few tiles to occupy the card, however deep it is.
/// So the depth is split into batches, whose products are then summed.
void Dense::batched_product(ConstMatrix a, ConstMatrix b, double keep, Matrix c) {
  const Index tiles = ceil_div(c.rows, tile_side) * ceil_div(c.cols, tile_side);
  const Index batches =
      std::max<Index>(std::min(a.cols / 128, tiles_a_multiprocessor * multiprocessors_ / tiles), 1);
  const Index each = a.cols / batches;
  const auto memory = pool_.allocate(batches * c.size() * Index{sizeof(double)});
  const Matrix parts{static_cast<double*>(memory.get()), c.rows, batches * c.cols, c.rows};
  check(cublasDgemmStridedBatched_64(blas_, CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.cols, each, &one,
                                     a.data, a.stride, each * a.stride, b.data, b.stride,
                                     each * b.stride, &zero, parts.data, c.rows, c.size(), batches),
        "cublasDgemmStridedBatched");
  sum_parts(stream_, parts, keep, c);
  const Index rest = a.cols - batches * each;
  if (rest == 0) return;
  gemm(1, Op::plain, a.col_range(a.cols - rest, rest), Op::transposed,
       b.col_range(a.cols - rest, rest), 1, c);
}

void Dense::batched_gram(ConstMatrix a, double keep, Matrix c) {
  for (Index first = 0; first < c.rows; first += gram_strip) {
    const Index count = std::min(gram_strip, c.rows - first);
    batched_product(a.row_range(first, count), a.row_range(0, first + count), keep,
                    c.block(first, 0, count, first + count));
  }
}

void Dense::syrk(Op op, ConstMatrix a, double keep, Matrix c) {
  if (c.empty()) return;
  const bool deep = op == Op::plain && a.cols >= 256;
  if (deep &&
      (gram_ == Gram::batched ||
       (gram_ == Gram::automatic && c.rows <= largest_batched_gram && a.cols >= 4 * c.rows))) {
    batched_gram(a, keep, c);
  } else if (gram_ == Gram::gemm) {
    gemm(1, op, a, op == Op::plain ? Op::transposed : Op::plain, a, keep, c);
  } else {
    check(cublasDsyrk_64(blas_, lower, operation(op), c.rows, depth(op, a), &one, a.data,
                         leading(a), &keep, c.data, leading(c)),
          "cublasDsyrk");
  }
}

void Dense::solve_by_halves(ConstMatrix factor, Matrix b) {
  const Index n = b.rows;
  if (n <= largest_small_triangle) return solve_small_triangle(stream_, factor, b);
  const auto half = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(n - 1)));
  solve_by_halves(factor.block(0, 0, half, half), b.row_range(0, half));
  gemm(-1, Op::plain, factor.block(half, 0, n - half, half), Op::plain, b.row_range(0, half), 1,
       b.row_range(half, n - half));
  solve_by_halves(factor.block(half, half, n - half, n - half), b.row_range(half, n - half));
}

void Dense::trsm(Op op, ConstMatrix factor, Matrix b) {
  if (b.empty()) return;
  if (op == Op::plain && b.cols >= fewest_columns_by_halves) return solve_by_halves(factor, b);
  check(cublasDtrsm_64(blas_, CUBLAS_SIDE_LEFT, lower, operation(op), CUBLAS_DIAG_NON_UNIT, b.rows,
                       b.cols, &one, factor.data, factor.stride, b.data, b.stride),
        "cublasDtrsm");
}

void Dense::queue_cholesky(Matrix a) {
  if (a.empty()) return;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver_, params_, lower, a.rows, real, a.data, a.stride, real,
                                    &device_bytes, &host_bytes),
        "cusolverDnXpotrf_bufferSize");
  const auto work = pool_.allocate(static_cast<Index>(device_bytes));
  const auto info = allocate_info(pool_);
  check(cusolverDnXpotrf(solver_, params_, lower, a.rows, real, a.data, a.stride, real, work.get(),
                         device_bytes, host_workspace(host_bytes), host_bytes, info.get()),
        "cusolverDnXpotrf");
  clear_on_failure(stream_, info.get(), a.diagonal());
}

bool Dense::cholesky(Matrix a) {
  if (a.empty()) return true;
  queue_cholesky(a);
  // NaN can pass as success, so the pivots tell more than `info` does.
  std::vector<double> pivots(static_cast<std::size_t>(a.rows));
  const Index bytes = a.rows * Index{sizeof(double)};
  const auto memory = pool_.allocate(bytes);
  add(stream_, 1, Op::plain, a.diagonal(), 0, {static_cast<double*>(memory.get()), 1, a.rows, 1});
  download(stream_, memory.get(), pivots.data(), bytes);
  return std::ranges::all_of(pivots,
                             [](double pivot) { return std::isfinite(pivot) && pivot > 0; });
}

// The `info` of potrs and geqrf can only name a bad argument, which the status reports too. So
// nothing waits to read it.

void Dense::cholesky_solve(ConstMatrix factor, Matrix b) {
  if (b.empty()) return;
  const auto info = allocate_info(pool_);
  check(cusolverDnXpotrs(solver_, params_, lower, b.rows, b.cols, real, factor.data, factor.stride,
                         real, b.data, b.stride, info.get()),
        "cusolverDnXpotrs");
}

void Dense::qr(Matrix a) {
  if (a.empty()) return;
  const auto tau = pool_.allocate(std::min(a.rows, a.cols) * Index{sizeof(double)});
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgeqrf_bufferSize(solver_, params_, a.rows, a.cols, real, a.data, a.stride, real,
                                    tau.get(), real, &device_bytes, &host_bytes),
        "cusolverDnXgeqrf_bufferSize");
  const auto work = pool_.allocate(static_cast<Index>(device_bytes));
  const auto info = allocate_info(pool_);
  check(cusolverDnXgeqrf(solver_, params_, a.rows, a.cols, real, a.data, a.stride, real, tau.get(),
                         real, work.get(), device_bytes, host_workspace(host_bytes), host_bytes,
                         info.get()),
        "cusolverDnXgeqrf");
}

std::vector<double> Dense::eigendecompose(Matrix a, bool vectors) {
  if (a.empty()) return {};
  // `info` follows the values, so that one copy brings both.
  std::vector<double> values(static_cast<std::size_t>(a.rows + 1));
  const Index bytes = a.rows * Index{sizeof(double)} + Index{sizeof(int)};
  const auto memory = pool_.allocate(bytes);
  auto* found = static_cast<double*>(memory.get());
  const cusolverEigMode_t mode = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  const cusolverStatus_t status =
      cusolverDnXsyevd_bufferSize(solver_, params_, mode, lower, a.rows, real, a.data, a.stride,
                                  real, found, real, &device_bytes, &host_bytes);
  if (status == CUSOLVER_STATUS_INVALID_VALUE || status == CUSOLVER_STATUS_NOT_SUPPORTED ||
      is_beyond_old_eigensolver(a.rows)) {
    fail(Code::memory, "this cuSOLVER's eigensolver does not take order {}; CUDA 13 has no limit",
         a.rows);
  }
  check(status, "cusolverDnXsyevd_bufferSize");
  auto work = pool_.allocate(static_cast<Index>(device_bytes));
  check(cusolverDnXsyevd(solver_, params_, mode, lower, a.rows, real, a.data, a.stride, real, found,
                         real, work.get(), device_bytes, host_workspace(host_bytes), host_bytes,
                         reinterpret_cast<int*>(found + a.rows)),
        "cusolverDnXsyevd");
  // It is about three times the matrix, and nothing else is likely to want a piece of that size.
  work.reset();
  download(stream_, found, values.data(), bytes);
  pool_.trim();

  int info = 0;
  std::memcpy(&info, &values.back(), sizeof info);
  if (info != 0) fail(Code::numerical, "cusolverDnXsyevd did not converge (info {})", info);
  values.pop_back();
  return values;
}

}  // namespace gprelm::detail::cuda
