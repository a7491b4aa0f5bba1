#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

/// The dense operations of `Backend`, through cuBLAS and cuSOLVER on one stream.
class Dense {
 public:
  explicit Dense(cudaStream_t stream);

  void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c);
  void syrk(Op op, ConstMatrix a, double keep, Matrix c);
  void trsm(Op op, ConstMatrix factor, Matrix b);
  bool cholesky(Matrix a);
  void cholesky_solve(ConstMatrix factor, Matrix b);
  void qr(Matrix a);
  std::vector<double> eigendecompose(Matrix a, bool vectors);

 private:
  /// How a Gram matrix is formed. The environment variable GPRELM_CUDA_GRAM can force one way.
  enum class Gram { automatic, syrk, gemm, batched };

  static Gram chosen_gram();
  void batched_gram(ConstMatrix a, Index batches, double keep, Matrix c);
  /// Device memory that stays valid until the next call.
  void* scratch(std::size_t bytes);
  [[nodiscard]] int* info() const { return static_cast<int*>(info_.get()); }
  /// Waits for a cuSOLVER call, and returns its `info`.
  int finish(const char* routine);

  cudaStream_t stream_;
  Gram gram_ = chosen_gram();
  Handle<cublasHandle_t, cublasDestroy> blas_;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Handle<cusolverDnParams_t, cusolverDnDestroyParams> params_;
  std::shared_ptr<void> info_ = allocate(sizeof(int));
  std::shared_ptr<void> scratch_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace gprelm::detail::cuda
