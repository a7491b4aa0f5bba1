// A stand-in for a machine's CUDA devices, on which the real back end's sources run. It is strict
// where a GPU is forgiving:
//
// - Device memory starts as NaN, ends at a guard page, and cannot be touched by the host. So an
//   allocation is aligned only as its size is: to 64 bytes if that is a multiple of 64, and to 8 at
//   the least. Managed memory is open to the host and to every GPU.
// - Each piece that the back end's pool lends gets such memory of its own, from the moment that its
//   stream reaches the loan until it reaches the return. Pieces that overlap in the pool are
//   caught. An overrun from one table to the next within a staging buffer is not.
// - Queued work runs only when it is awaited, so a missing wait reads stale data. With
//   GPRELM_DOUBLE_EAGER=0 or 1, the even or the odd streams instead run as early as they can.
// - Each thread of a block runs on until its next barrier, in order, or in reverse order with
//   GPRELM_DOUBLE_REVERSE=1.
// - Library calls check their extents, pointers and workspaces, then queue the CPU's BLAS.
// - There is one GPU, or as many as GPRELM_DOUBLE_GPUS says, up to 8. A launch or a library call
//   must have its stream, handle and memory on the GPU that is current. A GPU gets its context from
//   cudaSetDevice, or from the first call that needs one, and loses it to cudaDeviceReset.
//   GPRELM_DOUBLE_TRACE=1 prints each new context, and GPRELM_DOUBLE_BUSY=g makes GPU g busy.
//
// It says nothing of speed, races between blocks, or what NVIDIA's libraries really do.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

namespace cuda_double {

[[noreturn]] void die(const std::string& message);

/// Dies unless the bytes lie within one allocation that the current GPU may use.
void require_device(const void* pointer, std::size_t bytes, const char* what);

/// Queues `work`, which may touch device memory. The stream must be on the current GPU.
void enqueue(cudaStream_t stream, std::function<void()> work);

/// For a call to Thrust: waits for `stream`, and opens device memory until the result is dropped.
/// Unless it is `pooled`, Thrust allocates and frees its own temporary memory, and that is counted.
std::shared_ptr<void> open_memory(cudaStream_t stream, bool pooled);

/// Guarded memory that stands in for a piece of a pool. Null if a failure was injected.
void* begin_loan(void* piece, std::size_t bytes, cudaStream_t stream);
void end_loan(void* memory, cudaStream_t stream);

/// Queues `thread` once for each thread of the grid.
void launch(unsigned blocks, unsigned threads, cudaStream_t stream, std::function<void()> thread);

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

}  // namespace cuda_double

// Controls, which the tests find with dlsym; controls.hpp does that for C++.
extern "C" {
/// Every allocation and loan after so many more will fail. Negative: none will.
void cuda_double_fail_allocation(long after);
/// The one launch after so many more will fail. Negative: none will.
void cuda_double_fail_launch(long after);

/// Sets the number of GPUs, and returns the old number.
int cuda_double_set_gpus(int count);
/// Sets the size of a GPU's memory, or of every GPU's, and returns the old size (of GPU 0).
long cuda_double_set_gpu_memory(int gpu, long bytes);
long cuda_double_set_memory(long bytes);
/// Sets a `cudaDeviceAttr`, and returns the old value. A GPU starts as one multiprocessor of an
/// H100, which makes the back end's blocks short, so that small tests span several.
int cuda_double_set_attribute(int gpu, int attribute, int value);
/// A busy GPU gives no new context, as when another process holds it in exclusive mode.
void cuda_double_set_busy(int gpu, int busy);

/// INT8 products answer CUBLAS_STATUS_NOT_SUPPORTED: 0 never, 1 when batched, 2 always.
void cuda_double_refuse_int8(int level);
/// The eigensolver refuses orders above this, as it does above 32,768 before CUDA 13. Returns the
/// old limit.
long cuda_double_set_eigensolver_limit(long order);

/// Bit g is set if GPU g has a context.
long cuda_double_contexts();
/// Allocations, streams, events and handles that have not been released.
long cuda_double_live_resources();
/// A count over all GPUs, since the process began:
///
///   allocations         Of device or managed memory from the runtime, by Thrust too.
///   pinned_allocations
///   waits               Each pageable copy, cudaFree, cudaFreeHost and call to Thrust; and each
///                       synchronisation, unless an earlier wait has covered all that it waits for.
///   launches            Of kernels, cuBLAS and cuSOLVER.
///   handles             Of cuBLAS and cuSOLVER.
///   uploaded_bytes
///   int8_products       Calls that were carried out.
///   int8_refusals
///   eigendecompositions
///
/// Or what is held now: `loans` from a pool, and `device_bytes` from the runtime.
long cuda_double_count(const char* name);
}
