// The CUDA runtime's statuses as exceptions, and its resources as owners.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include "cuda/driver.hpp"
#include "gprelm/view.hpp"

namespace gprelm::detail::cuda {

void check(cudaError_t status, const char* what);

/// Makes a device current, and then gives the thread back the context that it had, or none. To go
/// back by cudaSetDevice would create a context on a device that the program may never use.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  CUctx_st* previous_ = current_context();
  bool switched_ = false;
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

/// Of the current device.
Index free_device_memory();

/// Copies from the device to ordinary host memory, after what `stream` holds, and waits.
void download(cudaStream_t stream, const void* from, void* to, Index bytes);

}  // namespace gprelm::detail::cuda
