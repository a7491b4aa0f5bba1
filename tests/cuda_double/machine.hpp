// What the parts of the test double share among themselves. Their state is never destroyed, since
// a program may free device memory while it exits.
#pragma once

#include <mutex>
#include <string_view>

#include "device.hpp"

namespace cuda_double {

/// Host threads take turns at the whole machine.
class Turn {
 public:
  Turn();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
};

// counts.cpp

/// Makes `error` this thread's last error, and returns it.
cudaError_t failure(cudaError_t error);
/// Adds to one of the counts that device.hpp lists.
void tally(std::string_view name, long change = 1);
/// Counts something as live on a GPU, until it is released or the GPU is reset.
void count_resource(int gpu, int change);
void forget_resources(int gpu);
/// These count down to an injected failure. That of a launch becomes the last error.
bool allocation_fails();
bool launch_fails();

// gpus.cpp

inline constexpr int most_gpus = 8;

/// Gives this thread a context if it has none, as most calls of the runtime do.
cudaError_t need_context();
/// The GPU of this thread's context, or 0 if it has none.
int current_gpu();
/// Dies unless `gpu` is current.
void require_current(int gpu, const char* what);

// memory.cpp

/// While one exists, device memory can be touched.
class Opening {
 public:
  Opening();
  ~Opening();
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;

 private:
  Turn turn_;
};

long memory_size(int gpu);
void drop_memory(int gpu);

// streams.cpp

/// Queues work on a stream of any GPU.
void push(cudaStream_t stream, std::function<void()> work);
bool stream_exists(cudaStream_t stream);
/// Counts a wait for all that the stream holds, but does not run it: the host may not rely on it.
void may_block(cudaStream_t stream);
/// Runs all that a GPU's streams hold, and counts a wait.
void wait_for_gpu(int gpu);
void drop_streams(int gpu);

}  // namespace cuda_double
