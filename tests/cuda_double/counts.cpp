// Counts, errors and injected failures.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "machine.hpp"

namespace cuda_double {
namespace {

std::recursive_mutex mutex;
std::array<long, most_gpus> resources{};
long allocations_before_failure = -1;
long launches_before_failure = -1;
thread_local cudaError_t last_error = cudaSuccess;

long& counter(std::string_view name) {
  static auto& counters = *new std::map<std::string_view, long>{
      {"allocations", 0}, {"pinned_allocations", 0},  {"waits", 0},         {"launches", 0},
      {"handles", 0},     {"uploaded_bytes", 0},      {"int8_products", 0}, {"int8_refusals", 0},
      {"loans", 0},       {"eigendecompositions", 0}, {"device_bytes", 0}};
  const auto found = counters.find(name);
  if (found == counters.end()) die("there is no count named " + std::string(name));
  return found->second;
}

}  // namespace

Turn::Turn() : lock_(mutex) {}

void die(const std::string& message) {
  std::fputs(("CUDA test double: " + message + "\n").c_str(), stderr);
  std::abort();
}

cudaError_t failure(cudaError_t error) { return last_error = error; }

void tally(std::string_view name, long change) {
  const Turn turn;
  counter(name) += change;
}

void count_resource(int gpu, int change) {
  const Turn turn;
  resources.at(gpu) += change;
}

void forget_resources(int gpu) { resources.at(gpu) = 0; }

bool allocation_fails() {
  const Turn turn;
  if (allocations_before_failure <= 0) return allocations_before_failure == 0;
  --allocations_before_failure;
  return false;
}

bool launch_fails() {
  const Turn turn;
  if (launches_before_failure < 0) return false;
  if (launches_before_failure-- > 0) return false;
  failure(cudaErrorLaunchOutOfResources);
  return true;
}

}  // namespace cuda_double

using namespace cuda_double;

void cuda_double_fail_allocation(long after) { allocations_before_failure = after; }
void cuda_double_fail_launch(long after) { launches_before_failure = after; }

long cuda_double_live_resources() {
  const Turn turn;
  return std::reduce(resources.begin(), resources.end());
}

long cuda_double_count(const char* name) {
  const Turn turn;
  return counter(name);
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorLaunchOutOfResources:
      return "too many resources requested for launch";
    case cudaErrorDevicesUnavailable:
      return "CUDA-capable device(s) is/are busy or unavailable";
    case cudaErrorNoDevice:
      return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    default:
      return "invalid argument";
  }
}
