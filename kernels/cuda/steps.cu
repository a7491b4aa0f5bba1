// The operations of backend/steps.hpp: a thread takes an item.

#include <variant>

#include "backend/steps.hpp"
#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

template <class AnyStep>
__global__ void step_kernel(AnyStep step) {
  for (Index item = thread_index(); item < step.items(); item += thread_count()) step(item);
}

template <class AnyStep>
void launch_step(cudaStream_t stream, const AnyStep& step) {
  launch_threads(step_kernel<AnyStep>, step.items(), stream, step);
}

}  // namespace

void apply(cudaStream_t stream, const Step& step) {
  std::visit([&](const auto& each) { launch_step(stream, each); }, step.step);
}

}  // namespace gprelm::detail::cuda
