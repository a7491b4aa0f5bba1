// The only header that the test double replaces.
#pragma once

#include <thrust/system/cuda/execution_policy.h>

#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

template <class... Params, class... Args>
void launch(void (*kernel)(Params...), unsigned blocks, unsigned threads, cudaStream_t stream,
            const Args&... args) {
  kernel<<<blocks, threads, 0, stream>>>(args...);
  check(cudaGetLastError(), "a kernel launch");
}

inline auto thrust_policy(cudaStream_t stream) { return thrust::cuda::par_nosync.on(stream); }

}  // namespace gprelm::detail::cuda
