#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>

#include "cuda/crew.hpp"
#include "cuda/pool.hpp"

namespace gprelm::detail::cuda {

/// Brings host memory to the device through a ring of pinned buffers. The caller's memory is free
/// when a call returns, and the host waits only when it is a whole ring ahead of the device.
/// `threads` of the host share in filling a buffer.
class Staging {
 public:
  Staging(cudaStream_t compute, Pool& pool) : compute_(compute), pool_(pool) {}

  /// These two copy in the compute stream's order.
  void upload(int threads, const void* from, void* to, Index bytes);
  /// Returns the view of the dense copy, but for its device.
  View upload(int threads, const View& table, void* to);

  /// Calls `use` with a device copy of `table`, for work that it queues on the compute stream. The
  /// copy takes a stream of its own, so that the next block travels while this one is computed.
  void with_copy(int threads, const View& table, int device,
                 const std::function<void(const View&)>& use);

  /// Ends a job: waits for both streams, and keeps only pinned buffers of a moderate size, and no
  /// threads. False if the device has failed.
  bool finish() noexcept;

 private:
  struct Slot {
    Index capacity = 0;
    PinnedMemory pinned;
    std::shared_ptr<void> memory;  ///< Its twin on the device, once `with_copy` needs one.
    bool read_by_compute = false;  ///< Whether the compute stream copies from `pinned`.
    Event arrived = make_event();  ///< The last copy that the copy stream made from it.
    Event used = make_event();     ///< The compute stream's last use of it.
  };

  /// Makes room in the current slot or the next, and returns its offset there.
  Index reserve(Index bytes);
  void advance(Index bytes);
  /// It writes so many of an upload's bytes, from `start` on, to pinned memory.
  using Fill = std::function<void(Index start, Index bytes, std::byte* pinned)>;
  void send(void* to, Index bytes, const Fill& fill);
  /// The same for a dense copy of `table`.
  void pack(int threads, const View& table, Index start, Index bytes, std::byte* to);
  /// Cuts so many bytes into pieces, and has the crew call copy(offset, length) for each.
  void share_out(int threads, Index bytes, const std::function<void(Index, Index)>& copy);

  cudaStream_t compute_;
  Pool& pool_;
  Crew crew_;
  Stream copies_ = make_stream();
  std::array<Slot, 4> slots_;
  std::size_t current_ = 0;
  Index filled_ = 0;
};

}  // namespace gprelm::detail::cuda
