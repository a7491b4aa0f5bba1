#include "cuda/device.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "harness.hpp"

namespace gprelm::bench {

void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(fmt::format("{} failed with status {}", call, status));
}

cudaStream_t stream() {
  static cudaStream_t made = nullptr;
  if (made == nullptr) check(cudaStreamCreate(&made), "cudaStreamCreate");
  return made;
}

void copy_bytes(const void* from, void* to, Index bytes, cudaMemcpyKind kind) {
  check(cudaMemcpyAsync(to, from, bytes, kind, stream()), "cudaMemcpyAsync");
}

void wait() { check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize"); }

std::shared_ptr<void> allocate_bytes(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

std::shared_ptr<double> upload(std::span<const double> values) {
  auto copy = allocate<double>(std::ssize(values));
  copy_bytes(values.data(), copy.get(), std::ssize(std::as_bytes(values)), cudaMemcpyHostToDevice);
  wait();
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
