// The handles of cuBLAS and cuSOLVER, and their statuses as exceptions.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

void check(cublasStatus_t status, const char* what);
void check(cusolverStatus_t status, const char* what);

struct Libraries {
  /// They queue their work on `stream`, whose device must be current.
  explicit Libraries(cudaStream_t stream);

  Handle<cublasHandle_t, cublasDestroy> blas;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> solver;
  Handle<cusolverDnParams_t, cusolverDnDestroyParams> params;
};

}  // namespace gprelm::detail::cuda
