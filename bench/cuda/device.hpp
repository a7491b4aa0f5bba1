// Checked calls and memory on the first GPU.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "gprelm/view.hpp"

namespace gprelm::bench {

/// Takes a status of the runtime, cuBLAS or cuSOLVER, and throws unless it is 0.
void check(int status, const char* call);

/// Uninitialised memory on the GPU.
std::shared_ptr<void> allocate_bytes(Index bytes);

template <class T>
std::shared_ptr<T> allocate(Index count) {
  return std::static_pointer_cast<T>(allocate_bytes(count * Index{sizeof(T)}));
}

std::shared_ptr<double> upload(std::span<const double> values);

/// Wall-clock seconds from an idle GPU until what `queue` gave it is done.
double device_seconds(const std::function<void()>& queue);

}  // namespace gprelm::bench
