// Replaces kernels/cuda/launch/platform.cu.

#include "cuda/platform.hpp"

#include "cuda/runtime.hpp"
#include "device.hpp"

namespace gprelm::detail::cuda {

int oldest_architecture() { return 75; }

void* begin_loan(void* piece, Index bytes, cudaStream_t stream) {
  void* memory = cuda_double::begin_loan(piece, static_cast<std::size_t>(bytes), stream);
  check(memory == nullptr ? cudaErrorMemoryAllocation : cudaSuccess, "a loan");
  return memory;
}

void end_loan(void* memory, cudaStream_t stream) { cuda_double::end_loan(memory, stream); }

}  // namespace gprelm::detail::cuda
