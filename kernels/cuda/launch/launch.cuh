// The test double replaces the files of this folder, and nothing else.
#pragma once

#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

template <class... Params, class... Args>
void launch(void (*kernel)(Params...), unsigned blocks, unsigned threads, cudaStream_t stream,
            const Args&... args) {
  kernel<<<blocks, threads, 0, stream>>>(args...);
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace gprelm::detail::cuda
