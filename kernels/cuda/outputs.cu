#include <cstddef>
#include <string>

#include "cuda/grid.cuh"
#include "cuda/outputs.hpp"
#include "gprelm/error.hpp"

namespace gprelm::detail::cuda {
namespace {

/// A warp takes a row, so that it reads that row's features side by side.
__global__ void noise_model_kernel(NoiseModelBlock block) {
  const ConstMatrix features = block.features;
  const Index lane = thread_index() % warp_size;
  for (Index row = thread_index() / warp_size; row < features.cols;
       row += thread_count() / warp_size) {
    double sum = 0;
    for (Index i = lane; i < features.rows; i += warp_size) sum += features(i, row);
    const double mean = warp_sum(sum) / static_cast<double>(features.rows);
    double squares = 0;
    for (Index i = lane; i < features.rows; i += warp_size) {
      squares += (features(i, row) - mean) * (features(i, row) - mean);
    }
    squares = warp_sum(squares);
    if (lane == 0) block.finish(row, mean, squares);
  }
}

template <class Step>
__global__ void row_kernel(Step step, Index rows) {
  for (Index row = thread_index(); row < rows; row += thread_count()) step.write(row);
}

__global__ void mirror_kernel(MirrorStep step) {
  for (Index at = thread_index(); at < step.out.size(); at += thread_count()) {
    const Index i = at % step.out.rows;
    const Index j = at / step.out.rows;
    if (i >= j) step.write(i, j);
  }
}

void run_step(cudaStream_t /*stream*/, const ResidenceCheck& array) {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  const auto* first = static_cast<const std::byte*>(array.data);
  for (const std::byte* end : {first, first + array.bytes - 1}) {
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, end), "cudaPointerGetAttributes");
    if (where.type == cudaMemoryTypeManaged) continue;
    if (where.type == cudaMemoryTypeDevice && where.device == device) continue;
    throw Error(Error::Code::data, std::string(array.name) +
                                       " should be on cuda:" + std::to_string(device) +
                                       ", but its " + (end == first ? "start" : "end") +
                                       " is not in that GPU's memory");
  }
}

void run_step(cudaStream_t stream, const ValueStep& step) {
  launch_threads(row_kernel<ValueStep>, step.means.cols, stream, step, step.means.cols);
}

void run_step(cudaStream_t stream, const GradientStep& step) {
  launch_threads(row_kernel<GradientStep>, step.out.cols, stream, step, step.out.cols);
}

void run_step(cudaStream_t stream, const MirrorStep& step) {
  launch_threads(mirror_kernel, step.out.size(), stream, step);
}

}  // namespace

void noise_model(cudaStream_t stream, const NoiseModelBlock& block) {
  launch_threads(noise_model_kernel, block.features.cols * warp_size, stream, block);
}

void write_outputs(cudaStream_t stream, const OutputBlock& block) {
  std::visit([&](const auto& step) { run_step(stream, step); }, block.step);
}

}  // namespace gprelm::detail::cuda
