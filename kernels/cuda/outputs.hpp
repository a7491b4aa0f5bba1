// The operations of `Backend` that finish a prediction. They queue work on `stream`, whose device
// must be current.
#pragma once

#include <cuda_runtime.h>

#include "backend/outputs.hpp"

namespace gprelm::detail::cuda {

void noise_model(cudaStream_t stream, const NoiseModelBlock& block);
void write_outputs(cudaStream_t stream, const OutputBlock& block);

}  // namespace gprelm::detail::cuda
