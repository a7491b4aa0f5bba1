// The test double replaces the files of this folder, and nothing else.
#pragma once

#include "cuda/runtime.hpp"

// Before a loop that indexes an array, which stays in registers only if the loop is unrolled.
#define GPRELM_UNROLL _Pragma("unroll")

namespace gprelm::detail::cuda {

/// Of a normal number, to within one unit in the last place.
__device__ inline float rough_reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

/// The same to about 20 bits.
__device__ inline double rough_reciprocal(double value) {
  double result;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(value));
  return result;
}

template <class... Params, class... Args>
void launch(void (*kernel)(Params...), unsigned blocks, unsigned threads, cudaStream_t stream,
            const Args&... args) {
  kernel<<<blocks, threads, 0, stream>>>(args...);
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace gprelm::detail::cuda
