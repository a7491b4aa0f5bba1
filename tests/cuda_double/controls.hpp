// The test double's controls and counts, for a test or benchmark that finds itself running on it.
// device.hpp says what each means.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace cuda_double {

/// Calls one of the double's functions. The arguments must have its parameters' exact types.
template <class Result = void, class... Args>
Result control(const char* name, Args... args) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr) throw std::logic_error(std::string("no test double offers ") + name);
  return reinterpret_cast<Result (*)(Args...)>(function)(args...);
}

inline long count(const char* name) { return control<long>("cuda_double_count", name); }

/// What some work would cost a GPU besides its arithmetic.
struct Counts {
  long allocations = 0;
  long pinned_allocations = 0;
  long waits = 0;
  long launches = 0;
  long handles = 0;
  long uploaded_bytes = 0;
};

/// Runs `work`, and returns what it added to the counts.
template <class Work>
Counts counts_of(const Work& work) {
  const auto since = [](const Counts& start) {
    return Counts{count("allocations") - start.allocations,
                  count("pinned_allocations") - start.pinned_allocations,
                  count("waits") - start.waits,
                  count("launches") - start.launches,
                  count("handles") - start.handles,
                  count("uploaded_bytes") - start.uploaded_bytes};
  };
  const Counts before = since({});
  work();
  return since(before);
}

}  // namespace cuda_double
