// One-dimensional grids whose threads stride over 64-bit ranges.
#pragma once

#include <algorithm>

#include "backend/matrix.hpp"
#include "launch.cuh"

namespace gprelm::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;

__device__ inline Index thread_index() {
  return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline Index thread_count() { return static_cast<Index>(gridDim.x) * blockDim.x; }

/// Every lane gets the same bits, because each step adds the same two values on both sides.
__device__ inline double warp_sum(double value) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffffU, value, distance);
  }
  return value;
}

/// Of `count` values that lie `step` apart, in their order. It asks for several at a time, since a
/// kernel with few threads would otherwise wait for memory at each.
template <class Sum, class T>
__device__ Sum strided_sum(const T* values, Index step, Index count) {
  constexpr int together = 8;
  Sum sum = 0;
  for (Index first = 0; first < count; first += together) {
    T some[together];  // NOLINT(modernize-avoid-c-arrays)
    GPRELM_UNROLL
    for (int at = 0; at < together; ++at)
      some[at] = first + at < count ? values[(first + at) * step] : 0;
    for (const T value : some) sum += value;
  }
  return sum;
}

/// Launches about `threads` threads; the kernel must stride by `thread_count()`.
template <class... Params, class... Args>
void launch_threads(void (*kernel)(Params...), Index threads, cudaStream_t stream,
                    const Args&... args) {
  if (threads == 0) return;
  const Index blocks = std::min<Index>(ceil_div(threads, block_size), 1 << 16);
  launch(kernel, static_cast<unsigned>(blocks), block_size, stream, args...);
}

}  // namespace gprelm::detail::cuda
