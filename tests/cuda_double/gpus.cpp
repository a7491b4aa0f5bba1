// The GPUs, their attributes and their contexts, through the runtime's calls and the driver's.

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "machine.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

/// A GPU's primary context, and with it the GPU.
struct CUctx_st {
  unsigned long long id = 0;  ///< 0 while the context does not exist.
  bool busy = false;
  std::map<int, int> attributes{{cudaDevAttrMultiProcessorCount, 1},
                                {cudaDevAttrComputeCapabilityMajor, 9},
                                {cudaDevAttrComputeCapabilityMinor, 0},
                                {cudaDevAttrClockRate, 1'980'000},
                                {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
                                {cudaDevAttrComputeMode, cudaComputeModeDefault}};
};

namespace cuda_double {
namespace {

int gpus_asked_for() {
  const char* setting = std::getenv("GPRELM_DOUBLE_GPUS");
  return setting == nullptr ? 1 : std::clamp(setting[0] - '0', 0, most_gpus);
}

auto& gpus = *new std::array<CUctx_st, most_gpus>;
int gpu_count = gpus_asked_for();
unsigned long long contexts_made = 0;
thread_local CUcontext current = nullptr;

bool is_busy(int gpu) {
  const char* setting = std::getenv("GPRELM_DOUBLE_BUSY");
  return gpus.at(gpu).busy || (setting != nullptr && setting[0] - '0' == gpu);
}

bool exists(int gpu) { return gpu >= 0 && gpu < gpu_count; }

int& attribute_of(int gpu, int which) {
  const auto found = gpus.at(gpu).attributes.find(which);
  if (found == gpus.at(gpu).attributes.end()) die("an attribute that is not modelled");
  return found->second;
}

}  // namespace

int current_gpu() { return current == nullptr ? 0 : static_cast<int>(current - gpus.data()); }

cudaError_t need_context() { return cudaSetDevice(current_gpu()); }

void require_current(int gpu, const char* what) {
  if (need_context() != cudaSuccess || gpu != current_gpu()) {
    die(std::string(what) + " belongs to a GPU that is not current");
  }
}

}  // namespace cuda_double

using namespace cuda_double;

int cuda_double_set_gpus(int count) {
  return std::exchange(gpu_count, std::clamp(count, 0, most_gpus));
}

int cuda_double_set_attribute(int gpu, int attribute, int value) {
  return std::exchange(attribute_of(gpu, attribute), value);
}

void cuda_double_set_busy(int gpu, int busy) { gpus.at(gpu).busy = busy != 0; }

long cuda_double_contexts() {
  const Turn turn;
  long bits = 0;
  for (int gpu = 0; gpu < most_gpus; ++gpu) bits |= gpus.at(gpu).id == 0 ? 0 : 1L << gpu;
  return bits;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (gpu_count == 0) return failure(cudaErrorNoDevice);
  *count = gpu_count;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_gpu();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  const Turn turn;
  if (!exists(device)) return failure(cudaErrorInvalidDevice);
  CUctx_st& gpu = gpus.at(device);
  if (gpu.id == 0) {
    if (is_busy(device) ||
        attribute_of(device, cudaDevAttrComputeMode) == cudaComputeModeProhibited) {
      return failure(cudaErrorDevicesUnavailable);
    }
    gpu.id = ++contexts_made;
    if (std::getenv("GPRELM_DOUBLE_TRACE") != nullptr) {
      std::fputs(("CUDA test double: a context on GPU " + std::to_string(device) + "\n").c_str(),
                 stderr);
    }
  }
  current = &gpu;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  const Turn turn;
  const int gpu = current_gpu();
  drop_streams(gpu);
  drop_memory(gpu);
  forget_resources(gpu);
  gpus.at(gpu).id = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (!exists(device)) return failure(cudaErrorInvalidDevice);
  *properties = {};
  std::ranges::copy(std::string_view("CUDA test double (not a GPU)"), &properties->name[0]);
  properties->major = attribute_of(device, cudaDevAttrComputeCapabilityMajor);
  properties->minor = attribute_of(device, cudaDevAttrComputeCapabilityMinor);
  properties->multiProcessorCount = attribute_of(device, cudaDevAttrMultiProcessorCount);
  properties->totalGlobalMem = static_cast<std::size_t>(memory_size(device));
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  if (!exists(device)) return failure(cudaErrorInvalidDevice);
  *value = attribute_of(device, which);
  return cudaSuccess;
}

CUresult cuInit(unsigned /*flags*/) { return gpu_count == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  *bytes = static_cast<std::size_t>(memory_size(device));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  const Turn turn;
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = 0;
  *active = gpus.at(device).id == 0 ? 0 : 1;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  const Turn turn;
  if (context == nullptr) context = current;
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *id = context->id;
  return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
