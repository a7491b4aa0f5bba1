// What libgprelm_cuda.so offers to libgprelm.so.
#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/card.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail {

struct CudaModule {
  /// Stays first in every release: nothing else is read unless it equals the library's.
  const char* build_id;
  /// These throw, with the reason, where there is no such GPU. Only `open` creates a context.
  std::vector<Device> (*devices)();
  std::vector<Card> (*cards)();
  std::unique_ptr<Backend> (*open)(int device, int threads);
};

/// Loads the module from the library's own folder, once. Throws, with the reason, if it cannot.
const CudaModule& cuda_module();
bool cuda_module_is_loaded();

bool has_nvidia_driver();

}  // namespace gprelm::detail

extern "C" __attribute__((visibility("default"))) const gprelm::detail::CudaModule*
gprelm_cuda_module();
