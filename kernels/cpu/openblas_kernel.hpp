// OpenBLAS picks its kernel by the processor's model. A release that is older than the processor
// falls back to SSE3, and takes two to three times as long.
#pragma once

namespace gprelm::detail::cpu {

/// The kernel for this processor's features, as OPENBLAS_CORETYPE names it, or null to leave the
/// choice to OpenBLAS.
inline const char* openblas_kernel() {
#ifdef __x86_64__
  __builtin_cpu_init();  // This may run before any constructor.
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    return "SkylakeX";
  }
  // OpenBLAS knows every AMD processor that lacks AVX-512, and has kernels of their own for them.
  if (__builtin_cpu_is("intel") && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma")) {
    return "Haswell";
  }
#endif
  return nullptr;
}

}  // namespace gprelm::detail::cpu
