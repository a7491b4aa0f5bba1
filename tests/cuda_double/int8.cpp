// cuBLAS's products from INT8 to INT32. A call must meet all that the manual asks of cublasGemmEx
// with CUBLAS_COMPUTE_32I, and of its tensor-core ("IMMA") kernels with regular data ordering.

#include <cblas.h>
#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "handles.hpp"

namespace {

using namespace cuda_double;

int refusal = 0;

/// `count` columns of `depth` values.
struct Operand {
  const std::int8_t* data;
  int depth;
  int count;
  int leading;

  [[nodiscard]] std::vector<float> floats(int first, int length) const {
    std::vector<float> result(static_cast<std::size_t>(length) * count);
    for (long col = 0; col < count; ++col) {
      std::copy_n(data + col * leading + first, length, &result[col * length]);
    }
    return result;
  }
};

void require_columns(const void* data, int rows, int cols, int leading, long size,
                     const std::string& what) {
  if (rows <= 0 || cols <= 0 || leading < rows) {
    die(what + " is empty, or has a leading dimension below its height");
  }
  if (reinterpret_cast<std::uintptr_t>(data) % 4 != 0 || leading % 4 != 0) {
    die(what + " needs a pointer and a leading dimension that are multiples of 4");
  }
  require_device(data, ((cols - 1L) * leading + rows) * size, what.c_str());
}

/// c = a' * b + beta * c, modulo 2^32.
void multiply(const Operand& a, const Operand& b, int beta, std::uint32_t* c, long leading) {
  // A float holds every sum of this many products of bytes exactly.
  constexpr int exact_terms = 1024;
  std::vector<float> part(static_cast<std::size_t>(a.count) * b.count);
  for (int first = 0; first < a.depth; first += exact_terms) {
    const int length = std::min(exact_terms, a.depth - first);
    cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, a.count, b.count, length, 1,
                a.floats(first, length).data(), length, b.floats(first, length).data(), length, 0,
                part.data(), a.count);
    const bool keep = first > 0 || beta == 1;
    for (long j = 0; j < b.count; ++j) {
      for (long i = 0; i < a.count; ++i) {
        std::uint32_t& sum = c[i + j * leading];
        sum = (keep ? sum : 0) + static_cast<std::int32_t>(part[i + j * a.count]);
      }
    }
  }
}

}  // namespace

void cuda_double_refuse_int8(int level) { refusal = level; }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a,
                                          cublasOperation_t op_b, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType type_a,
                                          int lda, long long step_a, const void* b,
                                          cudaDataType type_b, int ldb, long long step_b,
                                          const void* beta, void* c, cudaDataType type_c, int ldc,
                                          long long step_c, int batches,
                                          cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  if (type_a != CUDA_R_8I || type_b != CUDA_R_8I || type_c != CUDA_R_32I ||
      compute != CUBLAS_COMPUTE_32I || algorithm != CUBLAS_GEMM_DEFAULT) {
    die("GemmEx is modelled only from CUDA_R_8I to CUDA_R_32I, with the default algorithm");
  }
  if (op_a != CUBLAS_OP_T || op_b != CUBLAS_OP_N) die("an INT8 product needs the TN layout");
  if (m % 4 != 0 || k % 4 != 0) die("an INT8 product needs m and k that are multiples of 4");
  const int keep = *static_cast<const std::int32_t*>(beta);
  if (*static_cast<const std::int32_t*>(alpha) != 1 || (keep != 0 && keep != 1)) {
    die("an INT8 product takes 32-bit whole numbers: 1 as alpha, and 0 or 1 as beta");
  }
  if (batches < 1 || (batches > 1 && step_c < (n - 1L) * ldc + m)) {
    die("an INT8 product has no batches, or their outputs overlap");
  }
  const auto left = [=](int at) {
    return Operand{static_cast<const std::int8_t*>(a) + at * step_a, k, m, lda};
  };
  const auto right = [=](int at) {
    return Operand{static_cast<const std::int8_t*>(b) + at * step_b, k, n, ldb};
  };
  const auto out = [=](int at) { return static_cast<std::uint32_t*>(c) + at * step_c; };
  for (int at = 0; at < batches; ++at) {
    require_columns(left(at).data, k, m, lda, 1, "an INT8 product's A");
    require_columns(right(at).data, k, n, ldb, 1, "an INT8 product's B");
    require_columns(out(at), m, n, ldc, 4, "an INT8 product's C");
  }

  if (refusal >= (batches > 1 ? 1 : 2)) {
    tally("int8_refusals");
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  if (launch_fails()) {
    static_cast<void>(cudaGetLastError());
    return CUBLAS_STATUS_EXECUTION_FAILED;
  }
  tally("int8_products");
  handle->enqueue([=] {
    for (int at = 0; at < batches; ++at) multiply(left(at), right(at), keep, out(at), ldc);
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType type_a, int lda, const void* b, cudaDataType type_b,
                            int ldb, const void* beta, void* c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, type_a, lda, 0, b,
                                    type_b, ldb, 0, beta, c, type_c, ldc, 0, 1, compute, algorithm);
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
