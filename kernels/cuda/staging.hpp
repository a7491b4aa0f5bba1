#pragma once

#include <array>
#include <functional>
#include <memory>

#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

/// Brings host tables to the device through pinned buffers and a stream of its own, so that the
/// next block travels while this one is computed.
class Staging {
 public:
  Staging(cudaStream_t compute, int threads);

  /// Calls `use` with a device copy of `table`, for work that it queues on the compute stream.
  void with_copy(const View& table, int device, const std::function<void(const View&)>& use);

 private:
  struct Slot {
    Index capacity = 0;
    PinnedMemory pinned;
    std::shared_ptr<void> memory;
    Event arrived = make_event();
    Event used = make_event();
  };

  cudaStream_t compute_;
  int threads_;
  Stream copies_ = make_stream();
  /// Two buffers each for a block's inputs, targets and weights.
  std::array<Slot, 6> slots_;
  std::size_t next_ = 0;
};

}  // namespace gprelm::detail::cuda
