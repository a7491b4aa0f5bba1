#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "cuda/libraries.hpp"
#include "cuda/pool.hpp"

namespace gprelm::detail::cuda {

/// The dense operations of `Backend`, through cuBLAS and cuSOLVER on one stream. It must outlive
/// the work that it queues.
class Dense {
 public:
  Dense(cudaStream_t stream, const Libraries& libraries, Pool& pool, Index multiprocessors);

  void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c);
  void syrk(Op op, ConstMatrix a, double keep, Matrix c);
  void trsm(Op op, ConstMatrix factor, Matrix b);
  bool cholesky(Matrix a);
  void queue_cholesky(Matrix a);
  void cholesky_solve(ConstMatrix factor, Matrix b);
  void qr(Matrix a);
  std::vector<double> eigendecompose(Matrix a, bool vectors);

 private:
  /// How a Gram matrix is formed. The environment variable GPRELM_CUDA_GRAM can force one way.
  enum class Gram { automatic, syrk, gemm, batched };

  static Gram chosen_gram();
  void batched_product(ConstMatrix a, ConstMatrix b, double keep, Matrix c);
  void batched_gram(ConstMatrix a, double keep, Matrix c);
  void solve_by_halves(ConstMatrix factor, Matrix b);
  /// A cuSOLVER call's workspace on the host, which lasts until the call has finished.
  void* host_workspace(std::size_t bytes);

  cudaStream_t stream_;
  cublasHandle_t blas_;
  cusolverDnHandle_t solver_;
  cusolverDnParams_t params_;
  Pool& pool_;
  Index multiprocessors_;
  Gram gram_ = chosen_gram();
  std::vector<std::vector<std::byte>> host_workspaces_;
  std::size_t host_bytes_ = 0;
};

}  // namespace gprelm::detail::cuda
