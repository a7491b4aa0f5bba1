#include "python/interpreter.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace gprelm::python {
namespace {

std::atomic<int> running_calls = 0;
std::atomic<bool> python_ended = false;

/// Before 3.14, a Python that has ended stops a thread that asks for its lock by unwinding its
/// stack. That would abort the process at the first function that may not throw, so it must get no
/// further.
[[gnu::noinline]] void take_lock(PyThreadState* state) {
  struct Barrier {
    bool passed = false;
    ~Barrier() {
      while (!passed) pause();  // NOLINT(bugprone-infinite-loop)
    }
  } barrier;
  PyEval_RestoreThread(state);
  barrier.passed = true;
}

}  // namespace

Unlocked::Unlocked() {
  ++running_calls;
  state_ = PyEval_SaveThread();  // NOLINT(*-prefer-member-initializer): only after the count.
}

Unlocked::~Unlocked() {
  --running_calls;
  take_lock(state_);
}

bool heed_interpreter(const Progress& /*progress*/) {
  if (syscall(SYS_gettid) != getpid()) return !python_ended;
  const nanobind::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  return true;
}

void stop_calls_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { running_calls = 0; });
  Py_AtExit([] {
    using namespace std::chrono_literals;
    python_ended = true;
    // A call may be stuck, as in writing to a pipe that nobody reads.
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    while (running_calls > 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  });
}

}  // namespace gprelm::python
