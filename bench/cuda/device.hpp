// Checked calls and memory on the first GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <span>

#include "gprelm/view.hpp"

namespace gprelm::bench {

/// Takes a status of the runtime, cuBLAS or cuSOLVER, and throws unless it is 0.
void check(int status, const char* call);

/// The stream of all the benchmarks' own work.
cudaStream_t stream();

/// Queues a copy.
void copy_bytes(const void* from, void* to, Index bytes, cudaMemcpyKind kind);
/// Waits for the stream.
void wait();

/// Uninitialised memory on the GPU.
std::shared_ptr<void> allocate_bytes(Index bytes);

template <class T>
std::shared_ptr<T> allocate(Index count) {
  return std::static_pointer_cast<T>(allocate_bytes(count * Index{sizeof(T)}));
}

std::shared_ptr<double> upload(std::span<const double> values);

/// Wall-clock seconds from an idle stream until what `queue` gave it is done.
double device_seconds(const std::function<void()>& queue);

}  // namespace gprelm::bench
