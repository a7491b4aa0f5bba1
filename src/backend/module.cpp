#include "backend/module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <climits>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/fail.hpp"
#include "build_id.hpp"

namespace gprelm::detail {
namespace {

std::atomic<bool> module_loaded = false;

/// The loader records this as an absolute path, so the current directory plays no part.
std::filesystem::path library_folder() {
  Dl_info info{};
  void* library = nullptr;
  std::array<char, PATH_MAX> folder{};
  if (dladdr1(reinterpret_cast<void*>(&devices), &info, &library, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(library, RTLD_DI_ORIGIN, folder.data()) != 0) {
    fail(Code::device, "cannot find the folder of libgprelm.so");
  }
  return folder.data();
}

const CudaModule& load() {
  const auto path = library_folder() / "libgprelm_cuda.so";
  if (!std::filesystem::exists(path)) {
    fail(Code::device, "the CUDA module {} is not there; build gprelm with nvcc on the PATH",
         path.string());
  }
  // Asking for the driver first spares machines without one the cost of loading cuBLAS.
  if (!has_nvidia_driver()) fail(Code::device, "no NVIDIA driver was found ({})", dlerror());
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "gprelm_cuda_module");
  if (entry == nullptr) {
    fail(Code::device,
         "the CUDA module does not load ({}); it needs cuBLAS and cuSOLVER, from the CUDA Toolkit "
         "or `pip install 'gprelm[cuda]'`",
         dlerror());
  }
  const CudaModule& module = *reinterpret_cast<decltype(&gprelm_cuda_module)>(entry)();
  if (std::string_view(module.build_id) != build_id) {
    fail(Code::device, "{} is from build {}, the library from build {}; install both together",
         path.string(), module.build_id, build_id);
  }
  module_loaded = true;
  return module;
}

}  // namespace

const CudaModule& cuda_module() {
  static const CudaModule& module = load();
  return module;
}

bool cuda_module_is_loaded() { return module_loaded; }

bool has_nvidia_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr; }

}  // namespace gprelm::detail
