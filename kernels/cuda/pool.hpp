#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "cuda/runtime.hpp"

namespace gprelm::detail::cuda {

/// Device memory for the work of one stream. cudaMalloc is slow and cudaFree waits for the whole
/// device, so the pool takes memory in segments and lends pieces of them. A piece that is returned
/// can be lent again at once, because its next user is queued behind its last.
///
/// Any thread may use it. It must outlive its loans.
class Pool {
 public:
  /// `stream` is of the context that is current, on `device`.
  Pool(int device, cudaStream_t stream);

  /// Aligned as cudaMalloc's memory is. The device must be current.
  std::shared_ptr<void> allocate(Index bytes);

  /// For as long as the result lives, the pool takes small segments, and gives back its unused ones
  /// before it takes another. That is slower, but holds little more than is lent.
  std::shared_ptr<void> be_frugal();

  /// What the device has free, and what the pool could lend or give back. It must be current.
  Index free_memory();

  /// Gives back unused segments, until they hold no more than `idle_bytes`.
  void trim() noexcept;

  /// While no job is open, the pool trims itself whenever a piece is returned.
  void open_job();
  void close_job() noexcept;

  /// Enough for a default fit, and half of what a context takes by itself.
  static constexpr Index idle_bytes = Index{256} << 20;

 private:
  struct Segment {
    std::byte* start;
    Index bytes;
    std::map<Index, Index> gaps;  ///< The offsets and sizes of what is not lent.

    [[nodiscard]] bool unused() const { return !gaps.empty() && gaps.begin()->second == bytes; }
  };

  struct Piece {
    Segment* segment = nullptr;
    Index offset = 0;
    Index bytes = 0;
  };

  Piece take(Index bytes);
  void put_back(const Piece& piece) noexcept;

  // These need the mutex.
  Piece find_gap(Index bytes, Index largest_segment);
  bool add_segment(Index bytes);
  void shrink_to(Index unused_bytes) noexcept;

  int device_;
  std::uint64_t context_id_;
  cudaStream_t stream_;
  std::mutex mutex_;
  std::list<Segment> segments_;
  int jobs_ = 0;
  std::weak_ptr<void> frugal_;
  /// Under GPRELM_CUDA_POOL=off each piece is an allocation of its own, freed when it is returned.
  /// compute-sanitizer needs that to see an overrun, or a read of what was never written.
  bool off_;
};

}  // namespace gprelm::detail::cuda
