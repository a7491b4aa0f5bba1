// `Backend::correlation_features`.
#pragma once

#include <cuda_runtime.h>

#include "backend/matrix.hpp"

namespace gprelm::detail::cuda {

struct Correlation {
  ConstMatrix weights;
  ConstMatrix bias;
  ConstMatrix inputs;
  ConstMatrix scale;
  Matrix phi;
  Matrix centring;
  bool projected = false;  ///< Whether `phi` has weights * inputs already.
};

/// Whether the kernel would take that product in less time than GEMM takes to write it out.
bool projects_itself(const Correlation& block);

/// The block must be `projected` unless it `projects_itself`.
void correlate(cudaStream_t stream, const Correlation& block);

}  // namespace gprelm::detail::cuda
