// cuBLAS and cuSOLVER: each call checks its arguments and queues the CPU's routine.

#include <cblas.h>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <f77blas.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "handles.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
// NOLINTBEGIN(bugprone-narrowing-conversions): the tests' sizes fit an int.

extern "C" void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*,
                        int*);

extern "C" void dsyev_(const char*, const char*, const int*, double*, const int*, double*, double*,
                       const int*, int*, std::size_t, std::size_t);

namespace {

using cuda_double::die;
using cuda_double::require_device;
using cuda_double::tally;
using std::int64_t;

long eigensolver_limit = 1L << 31;

void require_matrix(const void* data, int64_t rows, int64_t cols, int64_t leading,
                    const char* what) {
  if (rows < 0 || cols < 0 || leading < std::max<int64_t>(rows, 1)) {
    die(std::string(what) + " has a negative side, or a leading dimension below its height");
  }
  if (rows > 0 && cols > 0) require_device(data, ((cols - 1) * leading + rows) * 8, what);
}

/// For a matrix that is rows x cols after `op`.
void require_operand(cublasOperation_t op, const void* data, int64_t rows, int64_t cols,
                     int64_t leading, const char* what) {
  if (op != CUBLAS_OP_N) std::swap(rows, cols);
  require_matrix(data, rows, cols, leading, what);
}

CBLAS_TRANSPOSE transpose(cublasOperation_t op) {
  return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}
CBLAS_UPLO triangle(cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

void require_doubles(std::initializer_list<cudaDataType> types) {
  for (const cudaDataType type : types) {
    if (type != CUDA_R_64F) die("a cuSOLVER data type other than CUDA_R_64F");
  }
}

std::size_t device_workspace(int64_t n) { return 64 * n + 1000; }
constexpr std::size_t host_workspace = 72;

/// Checks both workspaces, and queues a write to each: they must outlive the call.
void use_workspaces(cudaStream_t stream, int64_t n, void* device, std::size_t device_bytes,
                    void* host, std::size_t host_bytes) {
  if (device_bytes < device_workspace(n) || host == nullptr || host_bytes < host_workspace) {
    die("a cuSOLVER workspace is smaller than bufferSize asked");
  }
  require_device(device, device_bytes, "cuSOLVER's workspace");
  cuda_double::push(stream, [=] {
    std::memset(device, 0xff, device_bytes);
    std::memset(host, 0xff, host_bytes);
  });
}

template <class T>
void create(T** handle) {
  if (cuda_double::need_context() != cudaSuccess) die("a handle on a GPU that cannot be used");
  *handle = new T;
  cuda_double::count_resource((*handle)->gpu, 1);
}

template <class T>
void destroy(T* handle) {
  cuda_double::count_resource(handle->gpu, -1);
  delete handle;
}

}  // namespace

long cuda_double_set_eigensolver_limit(long order) {
  return std::exchange(eigensolver_limit, order);
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an injected failure"; }

cublasStatus_t cublasGetProperty(libraryPropertyType /*part*/, int* value) {
  *value = 0;
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverGetProperty(libraryPropertyType /*part*/, int* value) {
  *value = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  create(handle);
  tally("handles");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  destroy(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int64_t m, int64_t n, int64_t k, const double* alpha, const double* a,
                              int64_t lda, const double* b, int64_t ldb, const double* beta,
                              double* c, int64_t ldc) {
  require_operand(op_a, a, m, k, lda, "gemm's A");
  require_operand(op_b, b, k, n, ldb, "gemm's B");
  require_matrix(c, m, n, ldc, "gemm's C");
  if (cuda_double::launch_fails()) {
    static_cast<void>(cudaGetLastError());
    return CUBLAS_STATUS_EXECUTION_FAILED;
  }
  handle->enqueue([=, alpha = *alpha, beta = *beta] {
    cblas_dgemm(CblasColMajor, transpose(op_a), transpose(op_b), m, n, k, alpha, a, lda, b, ldb,
                beta, c, ldc);
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t op_a,
                                            cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,
                                            const double* alpha, const double* a, int64_t lda,
                                            long long step_a, const double* b, int64_t ldb,
                                            long long step_b, const double* beta, double* c,
                                            int64_t ldc, long long step_c, int64_t batches) {
  if (batches > 1 && step_c < (n - 1) * ldc + m) die("a batched gemm's outputs overlap");
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  for (int64_t i = 0; i < batches && status == CUBLAS_STATUS_SUCCESS; ++i) {
    status = cublasDgemm_64(handle, op_a, op_b, m, n, k, alpha, a + i * step_a, lda, b + i * step_b,
                            ldb, beta, c + i * step_c, ldc);
  }
  return status;
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t op,
                              int64_t n, int64_t k, const double* alpha, const double* a,
                              int64_t lda, const double* beta, double* c, int64_t ldc) {
  require_operand(op, a, n, k, lda, "syrk's A");
  require_matrix(c, n, n, ldc, "syrk's C");
  handle->enqueue([=, alpha = *alpha, beta = *beta] {
    cblas_dsyrk(CblasColMajor, triangle(fill), transpose(op), n, k, alpha, a, lda, beta, c, ldc);
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                              cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                              const double* alpha, const double* a, int64_t lda, double* b,
                              int64_t ldb) {
  const bool left = side == CUBLAS_SIDE_LEFT;
  require_matrix(a, left ? m : n, left ? m : n, lda, "trsm's A");
  require_matrix(b, m, n, ldb, "trsm's B");
  handle->enqueue([=, alpha = *alpha] {
    cblas_dtrsm(CblasColMajor, left ? CblasLeft : CblasRight, triangle(fill), transpose(op),
                diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, m, n, alpha, a, lda, b,
                ldb);
  });
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  create(handle);
  tally("handles");
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  destroy(handle);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  create(params);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  destroy(params);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cusolverDnParams_t /*params*/,
                                             cublasFillMode_t /*fill*/, int64_t n,
                                             cudaDataType type, const void* /*a*/, int64_t /*lda*/,
                                             cudaDataType compute, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  require_doubles({type, compute});
  *device_bytes = device_workspace(n);
  *host_bytes = host_workspace;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                  cublasFillMode_t fill, int64_t n, cudaDataType type, void* a,
                                  int64_t lda, cudaDataType compute, void* device,
                                  std::size_t device_bytes, void* host, std::size_t host_bytes,
                                  int* info) {
  require_doubles({type, compute});
  require_matrix(a, n, n, lda, "potrf's A");
  require_device(info, sizeof *info, "potrf's info");
  use_workspaces(handle->stream, n, device, device_bytes, host, host_bytes);
  handle->enqueue([=] {
    char part = fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
    int size = n;
    int leading = lda;
    dpotrf_(&part, &size, static_cast<double*>(a), &leading, info);
  });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrs(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                  cublasFillMode_t fill, int64_t n, int64_t count,
                                  cudaDataType type_a, const void* a, int64_t lda,
                                  cudaDataType type_b, void* b, int64_t ldb, int* info) {
  require_doubles({type_a, type_b});
  require_matrix(a, n, n, lda, "potrs's A");
  require_matrix(b, n, count, ldb, "potrs's B");
  require_device(info, sizeof *info, "potrs's info");
  handle->enqueue([=] {
    const bool lower = fill == CUBLAS_FILL_MODE_LOWER;
    for (const bool transposed : {!lower, lower}) {
      cblas_dtrsm(CblasColMajor, CblasLeft, triangle(fill), transposed ? CblasTrans : CblasNoTrans,
                  CblasNonUnit, n, count, 1, static_cast<const double*>(a), lda,
                  static_cast<double*>(b), ldb);
    }
    *info = 0;
  });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cusolverDnParams_t /*params*/, int64_t /*m*/,
                                             int64_t n, cudaDataType type, const void* /*a*/,
                                             int64_t /*lda*/, cudaDataType type_tau,
                                             const void* /*tau*/, cudaDataType compute,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  require_doubles({type, type_tau, compute});
  *device_bytes = device_workspace(n);
  *host_bytes = host_workspace;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                  int64_t m, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType type_tau, void* tau, cudaDataType compute,
                                  void* device, std::size_t device_bytes, void* host,
                                  std::size_t host_bytes, int* info) {
  require_doubles({type, type_tau, compute});
  require_matrix(a, m, n, lda, "geqrf's A");
  require_device(tau, std::min(m, n) * 8, "geqrf's tau");
  require_device(info, sizeof *info, "geqrf's info");
  use_workspaces(handle->stream, n, device, device_bytes, host, host_bytes);
  handle->enqueue([=] {
    const int rows = m;
    const int cols = n;
    const int leading = lda;
    const int size = 64 * cols;
    std::vector<double> work(size);
    dgeqrf_(&rows, &cols, static_cast<double*>(a), &leading, static_cast<double*>(tau), work.data(),
            &size, info);
  });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cusolverDnParams_t /*params*/,
                                             cusolverEigMode_t /*mode*/, cublasFillMode_t /*fill*/,
                                             int64_t n, cudaDataType type, const void* /*a*/,
                                             int64_t /*lda*/, cudaDataType type_w,
                                             const void* /*w*/, cudaDataType compute,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  require_doubles({type, type_w, compute});
  if (n > eigensolver_limit) return CUSOLVER_STATUS_INVALID_VALUE;
  *device_bytes = device_workspace(n) + 24 * n * n;  // About what the real one asks for.
  *host_bytes = host_workspace;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                  cusolverEigMode_t mode, cublasFillMode_t fill, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, cudaDataType type_w,
                                  void* w, cudaDataType compute, void* device,
                                  std::size_t device_bytes, void* host, std::size_t host_bytes,
                                  int* info) {
  require_doubles({type, type_w, compute});
  if (n > eigensolver_limit) return CUSOLVER_STATUS_INVALID_VALUE;
  tally("eigendecompositions");
  require_matrix(a, n, n, lda, "syevd's A");
  require_device(w, n * 8, "syevd's W");
  require_device(info, sizeof *info, "syevd's info");
  use_workspaces(handle->stream, n, device, device_bytes, host, host_bytes);
  handle->enqueue([=] {
    const int rows = n;
    const int leading = lda;
    const int size = 66 * rows;
    std::vector<double> work(size);
    dsyev_(mode == CUSOLVER_EIG_MODE_VECTOR ? "V" : "N", fill == CUBLAS_FILL_MODE_LOWER ? "L" : "U",
           &rows, static_cast<double*>(a), &leading, static_cast<double*>(w), work.data(), &size,
           info, 1, 1);
  });
  return CUSOLVER_STATUS_SUCCESS;
}

// NOLINTEND(bugprone-narrowing-conversions)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
