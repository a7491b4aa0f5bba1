// How a call into the library lives with Python's lock, its signals and its exit.
#pragma once

#include <nanobind/nanobind.h>

#include "gprelm/options.hpp"

namespace gprelm::python {

/// Releases the global interpreter lock. A daemon thread may find that Python has ended by the time
/// that it wants the lock back, and then it sleeps until the process ends too.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

using WithoutGil = nanobind::call_guard<Unlocked>;

/// A progress callback. On the main thread it runs Python's signal handlers, and what they raise
/// passes through the library. On another, it cancels the call once Python has ended.
bool heed_interpreter(const Progress& progress);

/// Makes Python's exit wait until the daemon threads' calls are cancelled, so that the process does
/// not unload what they are using.
void stop_calls_at_exit();

}  // namespace gprelm::python
