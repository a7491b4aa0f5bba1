// Streams that run as late, or as early, as they may, and their events.

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>

#include "machine.hpp"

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
  int gpu = 0;
  bool eager = false;
  std::deque<Step> steps;
  long finished = 0;
  /// The steps that the host has waited for. An eager queue has finished more.
  long awaited = 0;
  /// The later steps that wait for an event, by their numbers.
  std::deque<std::pair<long, Mark>> dependencies;
};

struct Event {
  int gpu = 0;
  Mark mark;
};

auto& queues = *new std::map<cudaStream_t, std::shared_ptr<Queue>>;
/// It numbers the streams, so that a destroyed one is never taken for a new one.
std::uintptr_t streams_made = 0;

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

/// Notes that the host has waited until `mark`, and says whether that is news.
bool note_wait(const Mark& mark) {
  if (!mark.queue || mark.queue->awaited >= mark.steps) return false;
  mark.queue->awaited = mark.steps;
  auto& dependencies = mark.queue->dependencies;
  while (!dependencies.empty() && dependencies.front().first < mark.steps) {
    const Mark earlier = dependencies.front().second;
    dependencies.pop_front();
    note_wait(earlier);
  }
  return true;
}

void wait_until(const Mark& mark) {
  if (note_wait(mark)) tally("waits");
  run_until(mark);
}

const std::shared_ptr<Queue>& queue_of(cudaStream_t stream) {
  const auto found = queues.find(stream);
  if (found == queues.end()) die("work on the default stream, or on a destroyed one");
  return found->second;
}

Event& event_of(cudaEvent_t event) { return *reinterpret_cast<Event*>(event); }

void push_step(cudaStream_t stream, Step step) {
  const Turn turn;
  const auto& queue = queue_of(stream);
  if (step.after.queue) queue->dependencies.emplace_back(end_of(queue).steps, step.after);
  queue->steps.push_back(std::move(step));
  if (queue->eager) run_until(end_of(queue));
}

}  // namespace

void push(cudaStream_t stream, std::function<void()> work) {
  push_step(stream, {.after = {}, .work = std::move(work)});
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const Turn turn;
  require_current(queue_of(stream)->gpu, "a launch's stream");
  tally("launches");
  push(stream, std::move(work));
}

bool stream_exists(cudaStream_t stream) { return queues.contains(stream); }

void may_block(cudaStream_t stream) {
  note_wait(end_of(queue_of(stream)));
  tally("waits");
}

void wait_for_gpu(int gpu) {
  tally("waits");
  for (const auto& [stream, queue] : queues) {
    if (queue->gpu != gpu) continue;
    note_wait(end_of(queue));
    run_until(end_of(queue));
  }
}

void drop_streams(int gpu) {
  wait_for_gpu(gpu);
  std::erase_if(queues, [&](const auto& entry) { return entry.second->gpu == gpu; });
}

std::shared_ptr<void> open_memory(cudaStream_t stream, bool pooled) {
  auto opening = std::make_shared<Opening>();
  enqueue(stream, {});
  wait_until(end_of(queue_of(stream)));
  if (!pooled) {
    tally("allocations");
    tally("waits");
  }
  return opening;
}

}  // namespace cuda_double

using namespace cuda_double;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  const Turn turn;
  if (const cudaError_t status = need_context(); status != cudaSuccess) return status;
  const char* eager = std::getenv("GPRELM_DOUBLE_EAGER");
  const auto queue = std::make_shared<Queue>();
  queue->gpu = current_gpu();
  queue->eager = eager != nullptr && eager[0] - '0' == static_cast<int>(streams_made % 2);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): 0 to 2 would be the default streams.
  *stream = reinterpret_cast<cudaStream_t>(16 * ++streams_made);
  queues.emplace(*stream, queue);
  count_resource(queue->gpu, 1);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Turn turn;
  wait_until(end_of(queue_of(stream)));
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const Turn turn;
  if (const cudaError_t status = need_context(); status != cudaSuccess) return status;
  wait_for_gpu(current_gpu());
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Turn turn;
  const std::shared_ptr<Queue> queue = queue_of(stream);
  run_until(end_of(queue));
  queues.erase(stream);
  count_resource(queue->gpu, -1);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const Turn turn;
  push_step(stream, {.after = event_of(event).mark, .work = {}});
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  if (const cudaError_t status = need_context(); status != cudaSuccess) return status;
  *event = reinterpret_cast<cudaEvent_t>(new Event{current_gpu(), {}});
  count_resource(current_gpu(), 1);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Turn turn;
  if (event_of(event).gpu != queue_of(stream)->gpu) die("an event on another GPU's stream");
  event_of(event).mark = end_of(queue_of(stream));
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Turn turn;
  wait_until(event_of(event).mark);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  count_resource(event_of(event).gpu, -1);
  delete &event_of(event);
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
