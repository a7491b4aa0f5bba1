// Threads live for one call. A pool would not survive the host program's fork.
#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>

#include "base/call.hpp"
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

/// Waits for a thread to end. Returns whatever the progress callback threw meanwhile.
inline std::exception_ptr join(pthread_t thread) noexcept {
  std::exception_ptr error;
  while (!error && Call::current != nullptr && Call::current->calls_back_here()) {
    const std::chrono::nanoseconds until =
        (std::chrono::system_clock::now() + Call::heartbeat / 4).time_since_epoch();
    const timespec deadline{until.count() / std::nano::den, until.count() % std::nano::den};
    if (pthread_timedjoin_np(thread, nullptr, &deadline) == 0) return nullptr;
    try {
      heed_cancellation();
    } catch (...) {
      error = std::current_exception();
    }
  }
  pthread_join(thread, nullptr);
  return error;
}

/// Workers `first` to `end - 1`. Each half starts its own, which is quicker than one thread
/// starting them all, and needs no list. Unlike `std::thread`, this allocates nothing.
template <class Body>
struct Workers {
  const Body& body;
  int first;
  int end;
  Call* call = Call::current;
  std::exception_ptr error{};

  void run() noexcept {
    if (end - first == 1) {
      try {
        body(first);
      } catch (...) {
        error = std::current_exception();
      }
      return;
    }
    Workers lower{body, first, (first + end) / 2};
    Workers upper{body, lower.end, end};
    pthread_t thread{};
    const bool started =
        has_room_for_thread() && pthread_create(&thread, nullptr, &start, &upper) == 0;
    lower.run();
    if (started) {
      error = join(thread);
    } else {
      upper.run();
    }
    if (!error) error = upper.error;
    if (lower.error) error = lower.error;
  }

  static void* start(void* workers) {
    use_thread_variables();
    Call::current = static_cast<Workers*>(workers)->call;
    static_cast<Workers*>(workers)->run();
    return nullptr;
  }
};

/// Runs body(0) to body(workers - 1) side by side, the first on the calling thread, and rethrows
/// the exception of the lowest worker that threw. Under a limit on memory or processes, the system
/// may refuse a thread. Its worker then runs after another, so a worker may wait only for work that
/// another has already begun.
template <class Body>
void run_workers(int workers, const Body& body) {
  if (workers <= 0) return;
  use_thread_variables();
  Workers<Body> all{body, 0, workers};
  all.run();
  if (all.error) std::rethrow_exception(all.error);
}

/// Runs body(0) to body(count - 1), each on whichever thread is free.
template <class Body>
void parallel_for(int threads, Index count, const Body& body) {
  if (threads == 1 || count <= 1) {
    for (Index task = 0; task < count; ++task) {
      if (task > 0) heed_cancellation();
      body(task);
    }
    return;
  }
  std::atomic<Index> next = 0;
  run_workers(static_cast<int>(std::min<Index>(threads, count)), [&](int /*worker*/) {
    // Others may wait for a task that has been taken, so a thread stops only before it takes one.
    for (Index task = next++; task < count; task = next++) {
      body(task);
      heed_cancellation();
    }
  });
}

/// How many of `threads` repay their start for a job of so many flops, or flops' worth of time.
inline int useful_threads(int threads, double flops) {
  constexpr double flops_per_thread = 1e7;
  return static_cast<int>(std::clamp(flops / flops_per_thread, 1.0, static_cast<double>(threads)));
}

/// A thread takes a fraction of a second for these. Work is cut into such pieces, between which it
/// can be cancelled.
inline constexpr double most_flops_at_once = 1e10;

/// Splits [0, size) into one strip for each useful thread, or more if they would take long, and
/// runs body(first, count) on them.
template <class Body>
void parallel_strips(int threads, Index size, double flops, const Body& body) {
  constexpr Index efficient_width = 256;
  const int workers = useful_threads(threads, flops);
  const Index rounds = std::min(static_cast<Index>(flops / workers / most_flops_at_once),
                                size / workers / efficient_width);
  const Index strips = workers * (rounds + 1);
  const Index width = std::max<Index>(1, (size + strips - 1) / strips);
  parallel_for(workers, (size + width - 1) / width,
               [&](Index strip) { body(strip * width, std::min(width, size - strip * width)); });
}

}  // namespace gprelm::detail
