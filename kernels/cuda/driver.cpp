#include "cuda/driver.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "base/fail.hpp"

namespace gprelm::detail::cuda {
namespace {

/// The module is not linked to the driver, so that it builds where there is none.
template <class Function>
class DriverCall {
 public:
  explicit DriverCall(const char* name) : name_(name) {
    static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library != nullptr) function_ = reinterpret_cast<Function*>(dlsym(library, name));
  }

  template <class... Args>
  CUresult attempt(Args... args) const {
    return function_ == nullptr ? CUDA_ERROR_NOT_FOUND : function_(args...);
  }

  template <class... Args>
  void operator()(Args... args) const {
    if (const CUresult status = attempt(args...); status != CUDA_SUCCESS) {
      fail(Code::device, "{} failed on the GPU (CUDA error {})", name_, static_cast<int>(status));
    }
  }

 private:
  const char* name_;
  Function* function_ = nullptr;
};

CUdevice device_handle(int device) {
  static const DriverCall<decltype(cuDeviceGet)> call("cuDeviceGet");
  CUdevice handle = 0;
  call(&handle, device);
  return handle;
}

}  // namespace

bool has_context(int device) {
  static const DriverCall<decltype(cuDevicePrimaryCtxGetState)> call("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  call(device_handle(device), &flags, &active);
  return active != 0;
}

Index total_memory(int device) {
  static const DriverCall<decltype(cuDeviceTotalMem_v2)> call("cuDeviceTotalMem_v2");
  std::size_t bytes = 0;
  call(&bytes, device_handle(device));
  return static_cast<Index>(bytes);
}

CUcontext current_context() {
  static const DriverCall<decltype(cuCtxGetCurrent)> call("cuCtxGetCurrent");
  CUcontext context = nullptr;
  call(&context);
  return context;
}

void set_current_context(CUcontext context) noexcept {
  static const DriverCall<decltype(cuCtxSetCurrent)> call("cuCtxSetCurrent");
  call.attempt(context);  // It fails only once the driver has shut down.
}

std::uint64_t current_context_id() {
  static const DriverCall<decltype(cuCtxGetId)> call("cuCtxGetId");
  unsigned long long id = 0;
  call(current_context(), &id);
  return id;
}

}  // namespace gprelm::detail::cuda
