// Threads live for one call. A pool would not survive the host program's fork.
#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <system_error>
#include <thread>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::detail {

// In a library that was loaded by dlopen, as in Python, glibc allocates a thread's own variables at
// their first use, and ends the process if it cannot. So under `ulimit -v` a thread starts only
// with room to spare, and uses them at once.

inline bool has_room_for_thread() {
  pthread_attr_t defaults{};
  std::size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  bytes += std::size_t{4} << 20U;
  void* room = mmap(nullptr, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/// Touches this library's, and those that the C++ run-time library needs in order to throw.
inline void use_thread_variables() {
  [[maybe_unused]] static thread_local volatile int touched = 0;
  touched = std::uncaught_exceptions();
}

/// Runs body(0) to body(workers - 1) side by side, the first on the calling thread, and rethrows
/// the exception of the lowest worker that threw. Under a limit on memory or processes, the system
/// may refuse a thread. Its worker then runs on the calling thread too, so a worker may wait only
/// for work that another has already begun.
inline void run_workers(int workers, const std::function<void(int)>& body) {
  std::vector<std::exception_ptr> errors(static_cast<std::size_t>(workers));
  const auto guarded = [&](int worker) {
    use_thread_variables();
    try {
      body(worker);
    } catch (...) {
      errors[static_cast<std::size_t>(worker)] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    int next = 1;
    try {
      for (; next < workers && has_room_for_thread(); ++next) threads.emplace_back(guarded, next);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the rest run below.
    }
    if (workers > 0) guarded(0);
    for (; next < workers; ++next) guarded(next);
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// Runs body(0) to body(count - 1), each on whichever thread is free.
template <class Body>
void parallel_for(int threads, Index count, const Body& body) {
  if (threads == 1 || count <= 1) {
    for (Index task = 0; task < count; ++task) body(task);
    return;
  }
  std::atomic<Index> next = 0;
  run_workers(static_cast<int>(std::min<Index>(threads, count)), [&](int /*worker*/) {
    for (Index task = next++; task < count; task = next++) body(task);
  });
}

/// How many of `threads` repay their start for a job of so many flops, or flops' worth of time.
inline int useful_threads(int threads, double flops) {
  constexpr double flops_per_thread = 1e7;
  return static_cast<int>(std::clamp(flops / flops_per_thread, 1.0, static_cast<double>(threads)));
}

/// Splits [0, size) into one strip for each useful thread, and runs body(first, count) on them.
template <class Body>
void parallel_strips(int threads, Index size, double flops, const Body& body) {
  const int workers = useful_threads(threads, flops);
  const Index width = std::max<Index>(1, (size + workers - 1) / workers);
  parallel_for(workers, (size + width - 1) / width,
               [&](Index strip) { body(strip * width, std::min(width, size - strip * width)); });
}

}  // namespace gprelm::detail
