#include "cuda/runtime.hpp"

#include <algorithm>

#include "fail.hpp"

namespace gprelm::detail::cuda {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would report it again.
  fail(status == cudaErrorMemoryAllocation ? Code::memory : Code::device,
       "{} failed on the GPU: {} (CUDA error {})", what, cudaGetErrorString(status),
       static_cast<int>(status));
}

DeviceScope::DeviceScope(int device) : device_(device) {
  check(cudaGetDevice(&previous_), "cudaGetDevice");
  if (previous_ != device_) check(cudaSetDevice(device_), "cudaSetDevice");
}

DeviceScope::~DeviceScope() {
  // A failure must not stay behind, to be blamed on the next launch.
  if (previous_ != device_ && cudaSetDevice(previous_) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  return Event(event);
}

PinnedMemory allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, static_cast<std::size_t>(bytes)),
        fmt::format("pinning {} bytes", bytes).c_str());
  return PinnedMemory(memory);
}

std::shared_ptr<void> allocate(Index bytes) {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  void* memory = nullptr;
  check(cudaMalloc(&memory, static_cast<std::size_t>(std::max<Index>(bytes, 1))),
        fmt::format("allocating {} bytes", bytes).c_str());
  return {memory, [device](void* pointer) {
            try {
              const DeviceScope scope(device);
              static_cast<void>(cudaFree(pointer));
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
              // The runtime has shut down, and took the memory with it.
            }
          }};
}

void copy_and_wait(cudaStream_t stream, const void* from, void* to, Index bytes,
                   cudaMemcpyKind kind) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), kind, stream), "a copy");
  check(cudaStreamSynchronize(stream), "queued work");
}

}  // namespace gprelm::detail::cuda
