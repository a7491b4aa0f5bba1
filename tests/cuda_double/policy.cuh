// Replaces kernels/cuda/launch/policy.cuh.
#pragma once

#include <thrust/system/cpp/execution_policy.h>

#include <memory>

#include "device.hpp"

namespace gprelm::detail::cuda {

/// Thrust's sequential system, with device memory open for as long as the policy lives.
struct ThrustPolicy : thrust::cpp::execution_policy<ThrustPolicy> {
  std::shared_ptr<void> access;
};

template <class... Allocator>
ThrustPolicy thrust_policy(cudaStream_t stream, Allocator&... /*allocator*/) {
  ThrustPolicy policy;
  policy.access = cuda_double::open_memory(stream, sizeof...(Allocator) > 0);
  return policy;
}

}  // namespace gprelm::detail::cuda
