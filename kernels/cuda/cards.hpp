// The machine's GPUs. A context takes about 500 MiB, and in exclusive mode locks other processes
// out, so nothing here creates one.
#pragma once

#include <cuda_runtime.h>

#include <vector>

#include "backend/module.hpp"

namespace gprelm::detail::cuda {

/// Throws, with the reason, if there is none.
int device_count();
int attribute(cudaDeviceAttr which, int device);

/// See `CudaModule`.
std::vector<Device> list_devices();
std::vector<Card> list_cards();

}  // namespace gprelm::detail::cuda
