#pragma once

#include <thrust/system/cuda/execution_policy.h>

namespace gprelm::detail::cuda {

inline auto thrust_policy(cudaStream_t stream) { return thrust::cuda::par_nosync.on(stream); }

}  // namespace gprelm::detail::cuda
