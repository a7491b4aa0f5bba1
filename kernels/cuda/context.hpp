// What the back end keeps on a GPU from one call to the next.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cuda/libraries.hpp"
#include "cuda/pool.hpp"
#include "cuda/staging.hpp"

namespace gprelm::detail::cuda {

/// What takes milliseconds to make, and serves one job at a time.
struct Equipment {
  Equipment(cudaStream_t stream, Pool& pool) : libraries(stream), staging(stream, pool) {}
  Libraries libraries;
  Staging staging;
};

/// The back end's share of one CUDA context. All its jobs compute on one stream, so memory can pass
/// from one job to another, through the pool or in a model, with no further ordering.
///
/// It is never destroyed: at exit, CUDA may shut down before the last model is dropped.
class Context {
 public:
  /// That of the current context, which is on `device`. A program that resets the device gets a new
  /// one.
  static Context& current(int device);
  /// Whether a job has run on the device, so that the next will start quickly.
  static bool is_warm(int device);

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  Pool& pool() { return pool_; }

  /// Begins a job. The device must be current, here and below.
  std::unique_ptr<Equipment> check_out();
  /// Ends one, and waits for its work, which may still be reading the caller's memory.
  void check_in(std::unique_ptr<Equipment> equipment) noexcept;

 private:
  explicit Context(int device) : device_(device), pool_(device, stream_.get()) {}

  int device_;
  Stream stream_ = make_stream();
  Pool pool_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Equipment>> spare_;
};

}  // namespace gprelm::detail::cuda
