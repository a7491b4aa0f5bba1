// The CUDA runtime: guarded memory, and streams that run as late, or as early, as they may.

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "device.hpp"

namespace cuda_double {
namespace {

struct Queue;

/// The moment at which a queue has finished so many steps.
struct Mark {
  std::shared_ptr<Queue> queue;
  long steps = 0;
};

struct Step {
  Mark after;
  std::function<void()> work;
};

struct Queue {
  std::deque<Step> steps;
  long finished = 0;
  bool eager = false;
};

struct Allocation {
  std::size_t bytes;
  std::byte* mapping;
  std::size_t mapped;  ///< Without the guard page.
};

constexpr std::size_t page = 4096;

/// Host threads take turns at the whole device.
std::recursive_mutex mutex;
using Lock = std::scoped_lock<std::recursive_mutex>;

using Allocations = std::map<const std::byte*, Allocation>;
Allocations device_memory;
Allocations pinned_memory;
std::set<std::shared_ptr<Queue>> queues;
long streams_made = 0;
int openings = 0;
long capacity = 2L << 30;
long allocated = 0;
long allocations_before_failure = -1;
long launches_before_failure = -1;
std::atomic<long> resources = 0;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t failure(cudaError_t error) { return last_error = error; }
bool due(long& countdown) { return std::exchange(countdown, std::max(countdown - 1, -1L)) == 0; }

bool holds(const Allocations& all, const void* pointer, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(pointer);
  auto found = all.upper_bound(first);
  if (found == all.begin()) return false;
  --found;
  return first + bytes <= found->first + found->second.bytes;
}

/// While one exists, device memory can be touched.
class Opening {
 public:
  Opening() {
    if (openings++ == 0) protect(PROT_READ | PROT_WRITE);
  }
  ~Opening() {
    if (--openings == 0) protect(PROT_NONE);
  }
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;

 private:
  static void protect(int access) {
    for (const auto& [start, entry] : device_memory) mprotect(entry.mapping, entry.mapped, access);
  }
  Lock lock_{mutex};
};

Mark end_of(const std::shared_ptr<Queue>& queue) {
  return {queue, queue->finished + std::ssize(queue->steps)};
}

void run_until(const Mark& mark) {
  if (!mark.queue || mark.queue->finished >= mark.steps) return;
  const Opening opening;
  while (mark.queue->finished < mark.steps) {
    const Step step = std::move(mark.queue->steps.front());
    mark.queue->steps.pop_front();
    run_until(step.after);
    if (step.work) step.work();
    ++mark.queue->finished;
  }
}

void run_everything() {
  for (const auto& queue : queues) run_until(end_of(queue));
}

const std::shared_ptr<Queue>& queue_of(cudaStream_t stream) {
  const auto found = std::ranges::find(queues, static_cast<void*>(stream),
                                       [](const auto& queue) -> void* { return queue.get(); });
  if (found == queues.end()) die("work on the default stream, or on a destroyed one");
  return *found;
}

Mark& mark_of(cudaEvent_t event) { return *reinterpret_cast<Mark*>(event); }

void push(cudaStream_t stream, Step step) {
  const auto& queue = queue_of(stream);
  queue->steps.push_back(std::move(step));
  if (queue->eager) run_until(end_of(queue));
}

cudaError_t allocate(Allocations& all, void** pointer, std::size_t bytes, int access) {
  if (due(allocations_before_failure)) return failure(cudaErrorMemoryAllocation);
  const std::size_t mapped = (bytes / page + 1) * page;
  auto* mapping = static_cast<std::byte*>(
      mmap(nullptr, mapped + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping == MAP_FAILED) return failure(cudaErrorMemoryAllocation);
  std::memset(mapping, 0xff, mapped);  // NaN, as float or double.
  mprotect(mapping, mapped, access);
  mprotect(mapping + mapped, page, PROT_NONE);
  std::byte* start = mapping + mapped - (bytes + 7) / 8 * 8;
  all[start] = {bytes, mapping, mapped};
  *pointer = start;
  ++resources;
  return cudaSuccess;
}

/// Waits for the whole device first, as the runtime does. Returns the size.
long release(Allocations& all, void* pointer) {
  run_everything();
  const auto entry = all.extract(static_cast<std::byte*>(pointer));
  if (!entry) die("freeing a pointer that this allocator did not give");
  munmap(entry.mapped().mapping, entry.mapped().mapped + page);
  --resources;
  return static_cast<long>(entry.mapped().bytes);
}

}  // namespace

void die(const std::string& message) {
  std::fputs(("CUDA test double: " + message + "\n").c_str(), stderr);
  std::abort();
}

void require_device(const void* pointer, std::size_t bytes, const char* what) {
  const Lock lock(mutex);
  if (!holds(device_memory, pointer, bytes)) {
    die(std::string(what) + " does not lie within one device allocation");
  }
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const Lock lock(mutex);
  push(stream, {.after = {}, .work = std::move(work)});
}

std::shared_ptr<void> open_memory(cudaStream_t stream) {
  auto opening = std::make_shared<Opening>();
  run_until(end_of(queue_of(stream)));
  return opening;
}

bool launch_fails() {
  const Lock lock(mutex);
  return due(launches_before_failure) && failure(cudaErrorLaunchOutOfResources) != cudaSuccess;
}

void count_resource(int change) { resources += change; }

}  // namespace cuda_double

using namespace cuda_double;

void cuda_double_fail_allocation(long after) { allocations_before_failure = after; }
void cuda_double_fail_launch(long after) { launches_before_failure = after; }
long cuda_double_set_memory(long bytes) { return std::exchange(capacity, bytes); }
long cuda_double_live_resources() { return resources; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  if (error == cudaErrorLaunchOutOfResources) return "too many resources requested for launch";
  return "invalid device ordinal";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : failure(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {};
  std::ranges::copy(std::string_view("CUDA test double (not a GPU)"), &properties->name[0]);
  return cudaSuccess;
}

/// One multiprocessor makes the back end's blocks short, so that small tests span several.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*which*/, int /*device*/) {
  *value = 1;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const Lock lock(mutex);
  *free = static_cast<std::size_t>(std::max(capacity - allocated, 0L));
  *total = static_cast<std::size_t>(capacity);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  const Lock lock(mutex);
  if (allocated + static_cast<long>(bytes) > capacity) return failure(cudaErrorMemoryAllocation);
  const cudaError_t status = allocate(device_memory, pointer, bytes, PROT_NONE);
  if (status == cudaSuccess) allocated += static_cast<long>(bytes);
  return status;
}

cudaError_t cudaFree(void* pointer) {
  const Lock lock(mutex);
  allocated -= release(device_memory, pointer);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  const Lock lock(mutex);
  return allocate(pinned_memory, pointer, bytes, PROT_READ | PROT_WRITE);
}

cudaError_t cudaFreeHost(void* pointer) {
  const Lock lock(mutex);
  release(pinned_memory, pointer);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Lock lock(mutex);
  *attributes = {};
  if (holds(device_memory, pointer, 1)) attributes->type = cudaMemoryTypeDevice;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const Lock lock(mutex);
  const bool inward = kind == cudaMemcpyHostToDevice;
  require_device(inward ? to : from, bytes, "a copy's device side");
  if (kind == cudaMemcpyDeviceToDevice) {
    require_device(to, bytes, "a copy's destination");
  } else if (!inward && kind != cudaMemcpyDeviceToHost) {
    die("a kind of copy that is not modelled");
  } else if (holds(device_memory, inward ? from : to, 1)) {
    die("a copy's host side is device memory");
  }
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  const Lock lock(mutex);
  const char* eager = std::getenv("GPRELM_DOUBLE_EAGER");
  const auto queue = std::make_shared<Queue>();
  queue->eager = eager != nullptr && eager[0] - '0' == streams_made % 2;
  ++streams_made;
  queues.insert(queue);
  *stream = reinterpret_cast<cudaStream_t>(queue.get());
  ++resources;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Lock lock(mutex);
  run_until(end_of(queue_of(stream)));
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Lock lock(mutex);
  const std::shared_ptr<Queue> queue = queue_of(stream);
  run_until(end_of(queue));
  queues.erase(queue);
  --resources;
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const Lock lock(mutex);
  push(stream, {.after = mark_of(event), .work = {}});
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = reinterpret_cast<cudaEvent_t>(new Mark);
  ++resources;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Lock lock(mutex);
  mark_of(event) = end_of(queue_of(stream));
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Lock lock(mutex);
  run_until(mark_of(event));
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete &mark_of(event);
  --resources;
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
