// The CUDA runtime's statuses as exceptions, and its resources as owners.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include "gprelm/view.hpp"

namespace gprelm::detail::cuda {

void check(cudaError_t status, const char* what);

/// Makes a device current, and then restores the host program's choice.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int device_;
  int previous_ = 0;
};

template <auto Destroy>
struct Destroyer {
  template <class Pointer>
  void operator()(Pointer pointer) const {
    static_cast<void>(Destroy(pointer));  // A failure here was, or will be, reported elsewhere.
  }
};

template <class Pointer, auto Destroy>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroyer<Destroy>>;

using Stream = Handle<cudaStream_t, cudaStreamDestroy>;
using Event = Handle<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Handle<void*, cudaFreeHost>;

/// It waits for the legacy default stream, where callers may still be filling their views.
Stream make_stream();
Event make_event();
PinnedMemory allocate_pinned(Index bytes);

/// On the current device. Freeing it waits for queued work.
std::shared_ptr<void> allocate(Index bytes);

/// Copies between ordinary host memory and the device, after what `stream` holds, and waits.
void copy_and_wait(cudaStream_t stream, const void* from, void* to, Index bytes,
                   cudaMemcpyKind kind);

}  // namespace gprelm::detail::cuda
