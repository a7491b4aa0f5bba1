// Replaces kernels/cuda/launch/launch.cuh, so that the host compiler can build the kernels.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "cuda/runtime.hpp"
#include "device.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#undef __shared__
#define __shared__ static  // Blocks run one at a time.
#define threadIdx (::cuda_double::position().thread)
#define blockIdx (::cuda_double::position().block)
#define blockDim (::cuda_double::position().block_size)
#define gridDim (::cuda_double::position().grid_size)

#define GPRELM_UNROLL

inline void __syncthreads() { cuda_double::block_barrier(); }

/// A double carries each of these types exactly.
template <class T>
requires std::is_same_v<T, double> || std::is_same_v<T, float> || std::is_same_v<T, int> ||
    std::is_same_v<T, unsigned>
        T __shfl_xor_sync(unsigned mask, T value, int distance) {
  if (mask != 0xffffffffU) cuda_double::die("a shuffle must take the full mask");
  return static_cast<T>(cuda_double::shuffle_xor(value, distance));
}

/// Adds to `sum` the products of the four signed bytes of `a` and `b`.
inline int __dp4a(int a, int b, int sum) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<signed char>(a >> shift) * static_cast<signed char>(b >> shift);
  }
  return sum;
}

/// Each of the selector's four digits picks one of the eight bytes of `b` and `a`.
inline unsigned __byte_perm(unsigned a, unsigned b, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{b} << 32U | a;
  unsigned result = 0;
  for (unsigned at = 0; at < 4; ++at) {
    result |= (bytes >> 8 * (selector >> 4 * at & 7U) & 0xffU) << 8 * at;
  }
  return result;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace gprelm::detail::cuda {

inline float rough_reciprocal(float value) { return 1 / value; }
/// As on a card, neither the argument's last 32 bits count nor the result's.
inline double rough_reciprocal(double value) {
  const auto shortened = [](double whole) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(whole) >> 32U << 32U);
  };
  return shortened(1 / shortened(value));
}

/// Checks a kernel's argument: a pointer, a matrix, a view, or a functor that holds matrix `a`.
template <class Argument>
void require_on_device(const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    if constexpr (std::is_void_v<std::remove_pointer_t<Argument>>) {
      cuda_double::require_device(argument, 1, "a kernel's pointer");
    } else {
      cuda_double::require_device(argument, sizeof *argument, "a kernel's pointer");
    }
  } else if constexpr (requires { argument.stride + argument.rows + *argument.data; }) {
    if (argument.empty()) return;
    const Index extent = (argument.cols - 1) * argument.stride + argument.rows;
    cuda_double::require_device(argument.data, extent * sizeof *argument.data, "a kernel's matrix");
  } else if constexpr (std::is_same_v<Argument, View>) {
    if (argument.data != nullptr) cuda_double::require_device(argument.data, 1, "a kernel's view");
  } else if constexpr (requires { argument.a; }) {
    require_on_device(argument.a);
  }
}

template <class... Params, class... Args>
void launch(void (*kernel)(Params...), unsigned blocks, unsigned threads, cudaStream_t stream,
            const Args&... args) {
  (require_on_device(args), ...);
  cuda_double::launch(blocks, threads, stream, [=] { kernel(args...); });
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace gprelm::detail::cuda
