// Guarded memory, the loans of a pool, and copies.

#include <cuda.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "machine.hpp"

namespace cuda_double {
namespace {

constexpr std::size_t page = 4096;

struct Allocation {
  cudaMemoryType type;
  int gpu;
  std::size_t bytes;
  std::byte* mapping = nullptr;
  std::size_t mapped = 0;            ///< Without the guard page.
  const std::byte* piece = nullptr;  ///< Of a loan: what it stands in for.
  bool returned = false;             ///< Of a loan: only work that was queued earlier may use it.
};

struct Usage {
  long size = 2L << 30;
  long used = 0;
};

auto& allocations = *new std::map<const std::byte*, Allocation>;
/// The pools' pieces whose loans the streams have reached, and their ends.
auto& occupied = *new std::map<const std::byte*, const std::byte*>;
std::array<Usage, most_gpus> usage;
int openings = 0;

const Allocation* holder(const void* pointer, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(pointer);
  auto found = allocations.upper_bound(first);
  if (found == allocations.begin()) return nullptr;
  --found;
  const bool holds = first + bytes <= found->first + found->second.bytes;
  return holds && !found->second.returned ? &found->second : nullptr;
}

cudaMemoryType type_of(const void* pointer, std::size_t bytes) {
  const Allocation* allocation = holder(pointer, bytes);
  return allocation == nullptr ? cudaMemoryTypeUnregistered : allocation->type;
}

void protect(const Allocation& allocation) {
  if (allocation.type != cudaMemoryTypeDevice) return;
  mprotect(allocation.mapping, allocation.mapped,
           openings > 0 ? PROT_READ | PROT_WRITE : PROT_NONE);
}

/// Sets it to NaN, as float or double.
void spoil(const Allocation& allocation) {
  std::memset(allocation.mapping, 0xff, allocation.mapped);
}

/// Maps open pages and a guard page, and returns where the allocation starts.
std::byte* map(Allocation allocation) {
  allocation.mapped = (allocation.bytes / page + 1) * page;
  void* mapping = mmap(nullptr, allocation.mapped + page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) die("the host has no memory left to play a GPU's");
  allocation.mapping = static_cast<std::byte*>(mapping);
  mprotect(allocation.mapping + allocation.mapped, page, PROT_NONE);
  std::byte* start = allocation.mapping + allocation.mapped - (allocation.bytes + 7) / 8 * 8;
  allocations.emplace(start, allocation);
  return start;
}

void unmap(const std::byte* start) {
  const Allocation allocation = allocations.extract(start).mapped();
  munmap(allocation.mapping, allocation.mapped + page);
  if (allocation.piece != nullptr) {
    occupied.erase(allocation.piece);
    if (!allocation.returned) tally("loans", -1);
    return;
  }
  count_resource(allocation.gpu, -1);
  if (allocation.type != cudaMemoryTypeDevice) return;
  usage.at(allocation.gpu).used -= static_cast<long>(allocation.bytes);
  tally("device_bytes", -static_cast<long>(allocation.bytes));
}

cudaError_t allocate(cudaMemoryType type, void** pointer, std::size_t bytes) {
  const Turn turn;
  if (const cudaError_t status = need_context(); status != cudaSuccess) return status;
  Usage& gpu = usage.at(current_gpu());
  const long taken = type == cudaMemoryTypeDevice ? static_cast<long>(bytes) : 0;
  if ((taken > 0 && gpu.used + taken > gpu.size) || allocation_fails()) {
    return failure(cudaErrorMemoryAllocation);
  }
  std::byte* start = map({type, current_gpu(), bytes});
  spoil(allocations.at(start));
  protect(allocations.at(start));
  *pointer = start;
  gpu.used += taken;
  tally("device_bytes", taken);
  tally(type == cudaMemoryTypeHost ? "pinned_allocations" : "allocations");
  count_resource(current_gpu(), 1);
  return cudaSuccess;
}

/// Waits for the allocation's GPU first, as the runtime does.
cudaError_t release(void* pointer, bool pinned) {
  const Turn turn;
  if (pointer == nullptr) return need_context();
  const auto found = allocations.find(static_cast<std::byte*>(pointer));
  if (found == allocations.end() || found->second.piece != nullptr ||
      pinned != (found->second.type == cudaMemoryTypeHost)) {
    die("freeing a pointer that this allocator did not give");
  }
  wait_for_gpu(found->second.gpu);
  const auto lent = occupied.lower_bound(found->first);
  if (lent != occupied.end() && lent->first < found->first + found->second.bytes) {
    die("freeing memory of which a pool has lent a piece");
  }
  unmap(found->first);
  return cudaSuccess;
}

void occupy(const std::byte* first, const std::byte* end) {
  const auto next = occupied.lower_bound(end);
  if (next != occupied.begin() && std::prev(next)->second > first) {
    die("a pool lent memory that is still in use");
  }
  occupied.emplace(first, end);
}

}  // namespace

Opening::Opening() {
  if (openings++ > 0) return;
  for (const auto& [start, allocation] : allocations) protect(allocation);
}

Opening::~Opening() {
  if (--openings > 0) return;
  for (const auto& [start, allocation] : allocations) protect(allocation);
}

long memory_size(int gpu) { return usage.at(gpu).size; }

void drop_memory(int gpu) {
  for (auto next = allocations.begin(); next != allocations.end();) {
    const auto& [start, allocation] = *next++;
    if (allocation.gpu == gpu) unmap(start);
  }
}

void require_device(const void* pointer, std::size_t bytes, const char* what) {
  const Turn turn;
  const Allocation* allocation = holder(pointer, bytes);
  if (allocation == nullptr || allocation->type == cudaMemoryTypeHost) {
    die(std::string(what) + " does not lie within one device allocation");
  }
  if (allocation->type == cudaMemoryTypeDevice) require_current(allocation->gpu, what);
}

void* begin_loan(void* piece, std::size_t bytes, cudaStream_t stream) {
  const Turn turn;
  require_device(piece, bytes, "a pool's piece");
  if (allocation_fails()) return nullptr;
  const auto* first = static_cast<const std::byte*>(piece);
  std::byte* start =
      map({.type = cudaMemoryTypeDevice, .gpu = current_gpu(), .bytes = bytes, .piece = first});
  protect(allocations.at(start));
  tally("loans");
  push(stream, [=] {
    occupy(first, first + bytes);
    spoil(allocations.at(start));
  });
  return start;
}

void end_loan(void* memory, cudaStream_t stream) {
  const Turn turn;
  if (!stream_exists(stream)) return;  // The GPU was reset.
  const auto* start = static_cast<const std::byte*>(memory);
  allocations.at(start).returned = true;
  tally("loans", -1);
  push(stream, [start] { unmap(start); });
}

}  // namespace cuda_double

using namespace cuda_double;

long cuda_double_set_gpu_memory(int gpu, long bytes) {
  return std::exchange(usage.at(gpu).size, bytes);
}

long cuda_double_set_memory(long bytes) {
  for (int gpu = 1; gpu < most_gpus; ++gpu) cuda_double_set_gpu_memory(gpu, bytes);
  return cuda_double_set_gpu_memory(0, bytes);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const Turn turn;
  if (const cudaError_t status = need_context(); status != cudaSuccess) return status;
  const Usage& gpu = usage.at(current_gpu());
  *free = static_cast<std::size_t>(std::max(gpu.size - gpu.used, 0L));
  *total = static_cast<std::size_t>(gpu.size);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate(cudaMemoryTypeDevice, pointer, bytes);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate(cudaMemoryTypeManaged, pointer, bytes);
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return allocate(cudaMemoryTypeHost, pointer, bytes);
}

cudaError_t cudaFree(void* pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Turn turn;
  *attributes = {};
  if (const Allocation* allocation = holder(pointer, 1)) {
    attributes->type = allocation->type;
    attributes->device = allocation->gpu;
  }
  return cudaSuccess;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which, CUdeviceptr pointer) {
  const Turn turn;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const Allocation* allocation = holder(reinterpret_cast<const void*>(pointer), 1);
  if (allocation == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
    *static_cast<int*>(value) = allocation->gpu;
  } else if (which == CU_POINTER_ATTRIBUTE_IS_MANAGED) {
    *static_cast<unsigned*>(value) = allocation->type == cudaMemoryTypeManaged ? 1 : 0;
  } else {
    die("a pointer's attribute that is not modelled");
  }
  return CUDA_SUCCESS;
}

/// As on a real machine, a copy's stream and memory may be on any GPU.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const Turn turn;
  const auto require_side = [&](const void* pointer, bool device) {
    const cudaMemoryType type = type_of(pointer, bytes);
    if (device && type != cudaMemoryTypeDevice && type != cudaMemoryTypeManaged) {
      die("a copy's device side does not lie within one device allocation");
    }
    if (!device && type_of(pointer, 1) == cudaMemoryTypeDevice) {
      die("a copy's host side is device memory");
    }
    return type;
  };
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDefault) {
    die("a kind of copy that is not modelled");
  }
  const cudaMemoryType source = require_side(from, kind != cudaMemcpyHostToDevice);
  const cudaMemoryType target = require_side(to, kind != cudaMemcpyDeviceToHost);
  push(stream, [=] { std::memcpy(to, from, bytes); });
  if (kind == cudaMemcpyHostToDevice) tally("uploaded_bytes", static_cast<long>(bytes));
  if (source == cudaMemoryTypeUnregistered || target == cudaMemoryTypeUnregistered) {
    may_block(stream);
  }
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
