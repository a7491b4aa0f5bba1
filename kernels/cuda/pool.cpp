#include "cuda/pool.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "backend/matrix.hpp"
#include "base/fail.hpp"
#include "cuda/driver.hpp"
#include "cuda/platform.hpp"

namespace gprelm::detail::cuda {
namespace {

constexpr Index piece_alignment = 256;

/// Smaller pieces share segments of this size.
constexpr Index shared_segment = Index{32} << 20;
/// cudaMalloc takes memory from the card in units of this size anyway.
constexpr Index frugal_segment = Index{2} << 20;

bool pool_is_off() {
  const char* setting = std::getenv("GPRELM_CUDA_POOL");
  return setting != nullptr && std::string_view(setting) == "off";
}

}  // namespace

Pool::Pool(int device, cudaStream_t stream)
    : device_(device), context_id_(current_context_id()), stream_(stream), off_(pool_is_off()) {}

std::shared_ptr<void> Pool::allocate(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  const Piece piece = take(off_ ? bytes : ceil_div(bytes, piece_alignment) * piece_alignment);
  void* memory = nullptr;
  try {
    memory = begin_loan(piece.segment->start + piece.offset, bytes, stream_);
  } catch (...) {
    put_back(piece);
    throw;
  }
  return {memory, [this, piece](void* lent) {
            end_loan(lent, stream_);
            put_back(piece);
          }};
}

std::shared_ptr<void> Pool::be_frugal() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void> token = frugal_.lock();
  if (!token) frugal_ = token = std::make_shared<char>();
  shrink_to(0);
  return token;
}

Pool::Piece Pool::take(Index bytes) {
  const std::scoped_lock lock(mutex_);
  // A small piece that lived long would keep a large segment from being given back.
  Index largest = std::max(shared_segment, bytes + bytes / 4);
  Piece piece = find_gap(bytes, largest);
  if (piece.segment == nullptr) {
    const bool frugal = !frugal_.expired();
    if (frugal) shrink_to(0);
    if (off_ || !add_segment(std::max(bytes, frugal ? frugal_segment : shared_segment))) {
      shrink_to(0);
      if (!add_segment(bytes)) largest = std::numeric_limits<Index>::max();
    }
    piece = find_gap(bytes, largest);
  }
  if (piece.segment == nullptr) {
    fail(Code::memory, "allocating {} bytes failed on the GPU: out of memory", bytes);
  }

  auto& gaps = piece.segment->gaps;
  if (piece.bytes > bytes) gaps.emplace(piece.offset + bytes, piece.bytes - bytes);
  gaps.erase(piece.offset);
  return {piece.segment, piece.offset, bytes};
}

/// The smallest that will do, or none.
Pool::Piece Pool::find_gap(Index bytes, Index largest_segment) {
  Piece best;
  for (Segment& segment : segments_) {
    if (segment.bytes > largest_segment) continue;
    for (const auto& [offset, size] : segment.gaps) {
      if (size >= bytes && (best.segment == nullptr || size < best.bytes)) {
        best = {&segment, offset, size};
      }
    }
  }
  return best;
}

/// False if the device lacks the memory.
bool Pool::add_segment(Index bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, static_cast<std::size_t>(bytes));
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    return false;
  }
  check(status, "cudaMalloc");
  segments_.push_back({static_cast<std::byte*>(memory), bytes, {{0, bytes}}});
  return true;
}

void Pool::put_back(const Piece& piece) noexcept {
  const std::scoped_lock lock(mutex_);
  auto& gaps = piece.segment->gaps;
  const auto join_next = [&](auto gap) {
    const auto next = std::next(gap);
    if (next == gaps.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    gaps.erase(next);
  };
  const auto gap = gaps.emplace(piece.offset, piece.bytes).first;
  join_next(gap);
  if (gap != gaps.begin()) join_next(std::prev(gap));
  if (off_ || jobs_ == 0) shrink_to(off_ ? 0 : idle_bytes);
}

void Pool::shrink_to(Index unused_bytes) noexcept {
  const auto spare = [](const Segment& segment) { return segment.unused() ? segment.bytes : 0; };
  Index excess = -unused_bytes;
  for (const Segment& segment : segments_) excess += spare(segment);
  if (excess <= 0) return;
  try {
    const DeviceScope scope(device_);
    // If the program has reset the device, the addresses may be somebody else's by now.
    if (current_context_id() != context_id_) return;
    // cudaFree does not promise to wait for the work that still uses them.
    check(cudaStreamSynchronize(stream_), "queued work");
    while (excess > 0) {
      const auto largest = std::ranges::max_element(segments_, {}, spare);
      check(cudaFree(largest->start), "cudaFree");
      excess -= largest->bytes;
      segments_.erase(largest);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The runtime has shut down, or has failed in a way that every later call will report.
  }
}

Index Pool::free_memory() {
  const std::scoped_lock lock(mutex_);
  Index bytes = free_device_memory();
  for (const Segment& segment : segments_) {
    for (const auto& [offset, size] : segment.gaps) bytes += size;
  }
  return bytes;
}

void Pool::trim() noexcept {
  const std::scoped_lock lock(mutex_);
  shrink_to(idle_bytes);
}

void Pool::open_job() {
  const std::scoped_lock lock(mutex_);
  ++jobs_;
}

void Pool::close_job() noexcept {
  const std::scoped_lock lock(mutex_);
  --jobs_;
  shrink_to(idle_bytes);
}

}  // namespace gprelm::detail::cuda
