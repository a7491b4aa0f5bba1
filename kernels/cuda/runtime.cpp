#include "cuda/runtime.hpp"

#include "base/fail.hpp"

namespace gprelm::detail::cuda {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would report it again.
  fail(status == cudaErrorMemoryAllocation ? Code::memory : Code::device,
       "{} failed on the GPU: {} (CUDA error {})", what, cudaGetErrorString(status),
       static_cast<int>(status));
}

DeviceScope::DeviceScope(int device) {
  int current = host;
  if (previous_ != nullptr) check(cudaGetDevice(&current), "cudaGetDevice");
  switched_ = current != device;
  if (!switched_) return;
  const cudaError_t status = cudaSetDevice(device);
  if (status != cudaSuccess) set_current_context(previous_);
  check(status, "cudaSetDevice");
}

DeviceScope::~DeviceScope() {
  if (switched_) set_current_context(previous_);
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

Index free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free);
}

void download(cudaStream_t stream, const void* from, void* to, Index bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDeviceToHost, stream),
        "a copy");
  check(cudaStreamSynchronize(stream), "queued work");
}

}  // namespace gprelm::detail::cuda
