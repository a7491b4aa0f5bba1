#include "cuda/libraries.hpp"

#include "base/fail.hpp"

namespace gprelm::detail::cuda {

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

Libraries::Libraries(cudaStream_t stream) {
  cublasHandle_t new_blas = nullptr;
  check(cublasCreate(&new_blas), "cublasCreate");
  blas.reset(new_blas);
  check(cublasSetStream(new_blas, stream), "cublasSetStream");
  cusolverDnHandle_t new_solver = nullptr;
  check(cusolverDnCreate(&new_solver), "cusolverDnCreate");
  solver.reset(new_solver);
  check(cusolverDnSetStream(new_solver, stream), "cusolverDnSetStream");
  cusolverDnParams_t new_params = nullptr;
  check(cusolverDnCreateParams(&new_params), "cusolverDnCreateParams");
  params.reset(new_params);
}

}  // namespace gprelm::detail::cuda
