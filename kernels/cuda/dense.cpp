#include "cuda/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "cuda/kernels.hpp"
#include "fail.hpp"

namespace gprelm::detail::cuda {
namespace {

// cuSOLVER has been measured as much as twice as slow on the upper triangle.
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr cudaDataType real = CUDA_R_64F;
constexpr double one = 1;
constexpr double zero = 0;

void check(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Code::memory : Code::device,
       "{} failed on the GPU: {}", what, cublasGetStatusString(status));
}

void check(cusolverStatus_t status, const char* what) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? Code::memory : Code::device,
       "{} failed on the GPU with cuSOLVER status {}", what, static_cast<int>(status));
}

cublasOperation_t operation(Op op) { return op == Op::plain ? CUBLAS_OP_N : CUBLAS_OP_T; }
Index depth(Op op, ConstMatrix a) { return op == Op::plain ? a.cols : a.rows; }
Index leading(ConstMatrix a) { return std::max<Index>(a.stride, 1); }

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

Dense::Dense(cudaStream_t stream) : stream_(stream) {
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas), "cublasCreate");
  blas_.reset(blas);
  check(cublasSetStream(blas, stream), "cublasSetStream");
  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver), "cusolverDnCreate");
  solver_.reset(solver);
  check(cusolverDnSetStream(solver, stream), "cusolverDnSetStream");
  cusolverDnParams_t params = nullptr;
  check(cusolverDnCreateParams(&params), "cusolverDnCreateParams");
  params_.reset(params);
}

void* Dense::scratch(std::size_t bytes) {
  if (!scratch_ || bytes > scratch_bytes_) {
    scratch_.reset();
    scratch_ = allocate(static_cast<Index>(bytes));
    scratch_bytes_ = bytes;
  }
  return scratch_.get();
}

int Dense::finish(const char* routine) {
  int result = 0;
  copy_and_wait(stream_, info(), &result, sizeof result, cudaMemcpyDeviceToHost);
  if (result < 0) fail(Code::numerical, "{} rejected its argument {}", routine, -result);
  return result;
}

void Dense::gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
                 Matrix c) {
  if (c.empty()) return;
  check(
      cublasDgemm_64(blas_.get(), operation(op_a), operation(op_b), c.rows, c.cols, depth(op_a, a),
                     &alpha, a.data, leading(a), b.data, leading(b), &keep, c.data, leading(c)),
      "cublasDgemm");
}

void Dense::batched_gram(ConstMatrix a, Index batches, double keep, Matrix c) {
  const Index n = c.rows;
  const Index each = a.cols / batches;
  auto* memory = scratch(static_cast<std::size_t>(batches * n * n) * sizeof(double));
  const Matrix parts{static_cast<double*>(memory), n, batches * n, n};
  check(cublasDgemmStridedBatched_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, each, &one,
                                     a.data, a.stride, each * a.stride, a.data, a.stride,
                                     each * a.stride, &zero, parts.data, n, n * n, batches),
        "cublasDgemmStridedBatched");
  sum_parts(stream_, parts, keep, c);
  const ConstMatrix rest = a.col_range(batches * each, a.cols - batches * each);
  if (!rest.empty()) gemm(1, Op::plain, rest, Op::transposed, rest, 1, c);
}

void Dense::syrk(Op op, ConstMatrix a, double keep, Matrix c) {
  if (c.empty()) return;
  // A small Gram matrix has too few tiles to occupy the card, however many rows there are. So the
  // rows are split into batches, for about 512 tiles of 128 x 128 in all.
  const Index tiles = ceil_div(c.rows, 128) * ceil_div(c.rows, 128);
  const Index batches = op == Op::plain ? std::min({a.cols / 128, 512 / tiles, Index{64}}) : 1;
  if (batches > 1 && (gram_ == Gram::batched || (gram_ == Gram::automatic && c.rows <= 768))) {
    batched_gram(a, batches, keep, c);
  } else if (gram_ == Gram::gemm) {
    gemm(1, op, a, op == Op::plain ? Op::transposed : Op::plain, a, keep, c);
  } else {
    check(cublasDsyrk_64(blas_.get(), lower, operation(op), c.rows, depth(op, a), &one, a.data,
                         leading(a), &keep, c.data, leading(c)),
          "cublasDsyrk");
  }
}

void Dense::trsm(Op op, ConstMatrix factor, Matrix b) {
  if (b.empty()) return;
  check(cublasDtrsm_64(blas_.get(), CUBLAS_SIDE_LEFT, lower, operation(op), CUBLAS_DIAG_NON_UNIT,
                       b.rows, b.cols, &one, factor.data, factor.stride, b.data, b.stride),
        "cublasDtrsm");
}

bool Dense::cholesky(Matrix a) {
  if (a.empty()) return true;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver_.get(), params_.get(), lower, a.rows, real, a.data,
                                    a.stride, real, &device_bytes, &host_bytes),
        "cusolverDnXpotrf_bufferSize");
  std::vector<std::byte> work(host_bytes);
  check(cusolverDnXpotrf(solver_.get(), params_.get(), lower, a.rows, real, a.data, a.stride, real,
                         scratch(device_bytes), device_bytes, work.data(), host_bytes, info()),
        "cusolverDnXpotrf");
  if (finish("cusolverDnXpotrf") != 0) return false;

  // NaN can pass as success.
  std::vector<double> pivots(static_cast<std::size_t>(a.rows));
  const std::size_t bytes = pivots.size() * sizeof(double);
  const Matrix row{static_cast<double*>(scratch(bytes)), 1, a.rows, 1};
  add(stream_, 1, Op::plain, a.diagonal(), 0, row);
  copy_and_wait(stream_, row.data, pivots.data(), static_cast<Index>(bytes),
                cudaMemcpyDeviceToHost);
  return std::ranges::all_of(pivots,
                             [](double pivot) { return std::isfinite(pivot) && pivot > 0; });
}

void Dense::cholesky_solve(ConstMatrix factor, Matrix b) {
  if (b.empty()) return;
  check(cusolverDnXpotrs(solver_.get(), params_.get(), lower, b.rows, b.cols, real, factor.data,
                         factor.stride, real, b.data, b.stride, info()),
        "cusolverDnXpotrs");
  finish("cusolverDnXpotrs");
}

void Dense::qr(Matrix a) {
  if (a.empty()) return;
  const auto tau = allocate(std::min(a.rows, a.cols) * Index{sizeof(double)});
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgeqrf_bufferSize(solver_.get(), params_.get(), a.rows, a.cols, real, a.data,
                                    a.stride, real, tau.get(), real, &device_bytes, &host_bytes),
        "cusolverDnXgeqrf_bufferSize");
  std::vector<std::byte> work(host_bytes);
  check(cusolverDnXgeqrf(solver_.get(), params_.get(), a.rows, a.cols, real, a.data, a.stride, real,
                         tau.get(), real, scratch(device_bytes), device_bytes, work.data(),
                         host_bytes, info()),
        "cusolverDnXgeqrf");
  finish("cusolverDnXgeqrf");
}

std::vector<double> Dense::eigendecompose(Matrix a, bool vectors) {
  std::vector<double> values(static_cast<std::size_t>(a.rows));
  if (a.empty()) return values;
  const Index bytes = a.rows * Index{sizeof(double)};
  const auto found = allocate(bytes);
  const cusolverEigMode_t mode = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXsyevd_bufferSize(solver_.get(), params_.get(), mode, lower, a.rows, real, a.data,
                                    a.stride, real, found.get(), real, &device_bytes, &host_bytes),
        "cusolverDnXsyevd_bufferSize");
  std::vector<std::byte> work(host_bytes);
  check(cusolverDnXsyevd(solver_.get(), params_.get(), mode, lower, a.rows, real, a.data, a.stride,
                         real, found.get(), real, scratch(device_bytes), device_bytes, work.data(),
                         host_bytes, info()),
        "cusolverDnXsyevd");
  if (finish("cusolverDnXsyevd") != 0) fail(Code::numerical, "cusolverDnXsyevd did not converge");
  copy_and_wait(stream_, found.get(), values.data(), bytes, cudaMemcpyDeviceToHost);
  return values;
}

}  // namespace gprelm::detail::cuda
