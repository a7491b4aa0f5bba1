#include "cuda/device.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <stdexcept>

#include "harness.hpp"

namespace gprelm::bench {
namespace {

void wait() { check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize"); }

}  // namespace

void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(fmt::format("{} failed with status {}", call, status));
}

std::shared_ptr<void> allocate_bytes(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

std::shared_ptr<double> upload(std::span<const double> values) {
  auto copy = allocate<double>(std::ssize(values));
  check(cudaMemcpy(copy.get(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice),
        "cudaMemcpy");
  return copy;
}

double device_seconds(const std::function<void()>& queue) {
  wait();
  return seconds_of([&] {
    queue();
    wait();
  });
}

}  // namespace gprelm::bench
