// A stand-in for one CUDA device, on which the real back end's sources run. It is strict where a
// GPU is forgiving:
//
// - Device memory starts as NaN, ends at a guard page, and cannot be touched by the host.
// - Queued work runs only when it is awaited, so a missing wait reads stale data. With
//   GPRELM_DOUBLE_EAGER=0 or 1, the even or the odd streams instead run as early as they can.
// - Each thread of a block runs on until its next barrier, in order, or in reverse order with
//   GPRELM_DOUBLE_REVERSE=1.
// - Library calls check their extents, pointers and workspaces, then queue the CPU's BLAS.
//
// It says nothing of speed, alignment, races between blocks, or what NVIDIA's libraries really do.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace cuda_double {

[[noreturn]] void die(const std::string& message);

/// Dies unless the bytes lie within one device allocation.
void require_device(const void* pointer, std::size_t bytes, const char* what);

/// Queues `work`, which may touch device memory.
void enqueue(cudaStream_t stream, std::function<void()> work);

/// Runs what `stream` holds, and opens device memory until the result is dropped.
std::shared_ptr<void> open_memory(cudaStream_t stream);

/// Queues `thread` once for each thread of the grid.
void launch(unsigned blocks, unsigned threads, cudaStream_t stream, std::function<void()> thread);

/// Counts down to an injected launch failure, which becomes the last error.
bool launch_fails();

struct Position {
  uint3 thread;
  uint3 block;
  dim3 block_size;
  dim3 grid_size;
};

/// Of the thread that is running.
const Position& position();
void block_barrier();
double shuffle_xor(double value, int distance);

/// Counts a handle as a live resource.
void count_resource(int change);

}  // namespace cuda_double

// Controls, which the tests find with dlsym.
extern "C" {
/// The allocation, or launch, after so many more succeed will fail. Negative: none will.
void cuda_double_fail_allocation(long after);
void cuda_double_fail_launch(long after);
/// Sets the size of the device's memory, and returns the old size.
long cuda_double_set_memory(long bytes);
/// Allocations, streams, events and handles that have not been released.
long cuda_double_live_resources();
}
