#pragma once

#include <thrust/system/cuda/execution_policy.h>

namespace gprelm::detail::cuda {

inline auto thrust_policy(cudaStream_t stream) { return thrust::cuda::par_nosync.on(stream); }

/// Thrust takes its temporary memory from `allocator`, instead of calling cudaMalloc and cudaFree.
template <class Allocator>
auto thrust_policy(cudaStream_t stream, Allocator& allocator) {
  return thrust::cuda::par_nosync(allocator).on(stream);
}

}  // namespace gprelm::detail::cuda
