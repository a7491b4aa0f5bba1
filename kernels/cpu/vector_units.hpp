#pragma once

#include <hwy/detect_targets.h>

#include <cstdint>

namespace gprelm::detail::cpu {

/// Highway's targets that this x86-64 processor can run, up to plain AVX-512. Our kernels use
/// nothing of the later ones, which are not compiled.
inline std::int64_t x86_targets() {
  std::int64_t targets = HWY_ENABLED_BASELINE;
#ifdef __x86_64__
  // Each target takes for granted all that the one before it has.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("ssse3")) return targets;
  targets |= HWY_SSSE3;
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("aes") ||
      !__builtin_cpu_supports("pclmul")) {
    return targets;
  }
  targets |= HWY_SSE4;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return targets;
  }
  targets |= HWY_AVX2;
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd")) {
    targets |= HWY_AVX3;
  }
#endif
  return targets;
}

}  // namespace gprelm::detail::cpu
