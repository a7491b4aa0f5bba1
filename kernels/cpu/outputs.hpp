// The operations of `Backend` that finish a prediction.
#pragma once

#include "backend/outputs.hpp"

namespace gprelm::detail::cpu {

void noise_model(int threads, const NoiseModelBlock& block);
void write_outputs(int threads, const OutputBlock& block);

}  // namespace gprelm::detail::cpu
