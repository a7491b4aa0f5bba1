// What the handles of cuBLAS and cuSOLVER hold.
#pragma once

#include "machine.hpp"

namespace cuda_double {

struct LibraryHandle {
  int gpu = current_gpu();
  cudaStream_t stream = nullptr;

  void enqueue(std::function<void()> work) const {
    require_current(gpu, "a library's handle");
    cuda_double::enqueue(stream, std::move(work));
  }
};

}  // namespace cuda_double

// NOLINTBEGIN(readability-identifier-naming)
struct cublasContext : cuda_double::LibraryHandle {};
struct cusolverDnContext : cuda_double::LibraryHandle {};
struct cusolverDnParams : cuda_double::LibraryHandle {};
// NOLINTEND(readability-identifier-naming)
