#include <algorithm>

#include "cuda/platform.hpp"

namespace gprelm::detail::cuda {

int oldest_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

void* begin_loan(void* piece, Index /*bytes*/, cudaStream_t /*stream*/) { return piece; }
void end_loan(void* /*memory*/, cudaStream_t /*stream*/) {}

}  // namespace gprelm::detail::cuda
