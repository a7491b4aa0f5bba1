#include "cuda/staging.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "backend/backend.hpp"

namespace gprelm::detail::cuda {
namespace {

constexpr Index smallest_slot = Index{2} << 20;
/// An upload travels in parts of at most this size, so that one is packed while another is sent.
constexpr Index largest_part = Index{16} << 20;
/// Pinned memory cannot be swapped out, so a larger buffer is not kept from one job to the next.
constexpr Index largest_kept_slot = Index{64} << 20;
/// More gained nothing beside an H100 on PCIe 5.
constexpr int most_packing_threads = 8;

bool lies_by_rows(const View& table) {
  return std::abs(table.col_stride) <= std::abs(table.row_stride);
}

/// The view of a dense copy of `table` at `to`, in the table's own order.
View dense_like(const View& table, const void* to) {
  View dense = table;
  dense.data = to;
  dense.row_stride = lies_by_rows(table) ? table.cols : 1;
  dense.col_stride = lies_by_rows(table) ? 1 : table.rows;
  return dense;
}

/// A table as lines that a dense copy has one after another: its rows, or else its columns.
View lines_of(const View& table) {
  View lines = table;
  if (!lies_by_rows(table)) {
    std::swap(lines.rows, lines.cols);
    std::swap(lines.row_stride, lines.col_stride);
  }
  // One line is quicker to copy than many short ones.
  if (lines.cols == 1 || lines.row_stride == lines.cols * lines.col_stride) {
    if (lines.cols == 1) lines.col_stride = lines.row_stride;
    lines.cols *= std::exchange(lines.rows, 1);
  }
  return lines;
}

/// A GPU can take twice as long to fetch bytes from the processor's cache as from memory.
void copy_past_cache(const void* from, Index bytes, void* to) {
  Index done = 0;
#ifdef __SSE2__
  constexpr Index fewest_bytes = 4096;
  constexpr Index width = sizeof(__m128i);
  if (bytes >= fewest_bytes && reinterpret_cast<std::uintptr_t>(to) % width == 0) {
    for (; done + width <= bytes; done += width) {
      _mm_stream_si128(static_cast<__m128i*>(to) + done / width,
                       _mm_loadu_si128(static_cast<const __m128i*>(from) + done / width));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(static_cast<std::byte*>(to) + done, static_cast<const std::byte*>(from) + done,
              static_cast<std::size_t>(bytes - done));
}

/// Copies `count` values to `to`, from value `first` on, counting line after line.
template <class T>
void pack_values(const View& lines, Index first, Index count, T* to) {
  Index col = first % lines.cols;
  for (Index line = first / lines.cols; count > 0; ++line, col = 0) {
    const T* from = static_cast<const T*>(lines.data) + line * lines.row_stride;
    const Index length = std::min(count, lines.cols - col);
    if (lines.col_stride == 1) {
      copy_past_cache(from + col, length * Index{sizeof(T)}, to);
    } else {
      for (Index at = 0; at < length; ++at) to[at] = from[(col + at) * lines.col_stride];
    }
    to += length;
    count -= length;
  }
}

}  // namespace

void Staging::share_out(int threads, Index bytes, const std::function<void(Index, Index)>& copy) {
  constexpr Index piece = Index{64} << 10;
  crew_.run(std::min(threads, most_packing_threads), ceil_div(bytes, piece),
            [&](Index number) { copy(number * piece, std::min(piece, bytes - number * piece)); });
}

void Staging::pack(int threads, const View& table, Index start, Index bytes, std::byte* to) {
  const View lines = lines_of(table);
  const Index size = element_bytes(table);
  share_out(threads, bytes, [&](Index offset, Index length) {
    const Index first = (start + offset) / size;
    if (table.type == View::Type::float32) {
      pack_values(lines, first, length / size, reinterpret_cast<float*>(to + offset));
    } else {
      pack_values(lines, first, length / size, reinterpret_cast<double*>(to + offset));
    }
  });
}

Index Staging::reserve(Index bytes) {
  if (filled_ + bytes > slots_[current_].capacity) advance(bytes);
  const Index offset = filled_;
  filled_ += ceil_div(bytes, 256) * 256;
  return offset;
}

void Staging::advance(Index bytes) {
  // A job's first slot is replaced, not skipped, so that the same job finds the same slots again.
  if (filled_ > 0) {
    check(cudaEventRecord(slots_[current_].used.get(), compute_), "cudaEventRecord");
    current_ = (current_ + 1) % slots_.size();
    filled_ = 0;
  }
  Slot& slot = slots_[current_];

  // Before refilling the pinned buffer.
  if (slot.read_by_compute) check(cudaEventSynchronize(slot.used.get()), "queued work");
  check(cudaEventSynchronize(slot.arrived.get()), "a copy");
  slot.read_by_compute = false;
  if (bytes <= slot.capacity) return;

  const auto rounded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(bytes)));
  const Index capacity = bytes > largest_kept_slot ? bytes : std::max(rounded, smallest_slot);
  slot.capacity = 0;
  slot.memory.reset();
  slot.pinned.reset();
  slot.pinned = allocate_pinned(capacity);
  slot.capacity = capacity;
}

void Staging::send(void* to, Index bytes, const Fill& fill) {
  for (Index start = 0; start < bytes; start += largest_part) {
    const Index size = std::min(largest_part, bytes - start);
    const Index offset = reserve(size);
    Slot& slot = slots_[current_];
    std::byte* pinned = static_cast<std::byte*>(slot.pinned.get()) + offset;
    fill(start, size, pinned);
    slot.read_by_compute = true;
    check(cudaMemcpyAsync(static_cast<std::byte*>(to) + start, pinned,
                          static_cast<std::size_t>(size), cudaMemcpyHostToDevice, compute_),
          "a copy");
  }
}

void Staging::upload(int threads, const void* from, void* to, Index bytes) {
  send(to, bytes, [&](Index start, Index size, std::byte* pinned) {
    share_out(threads, size, [&](Index offset, Index length) {
      std::copy_n(static_cast<const std::byte*>(from) + start + offset, length, pinned + offset);
    });
  });
}

View Staging::upload(int threads, const View& table, void* to) {
  send(to, table.rows * table.cols * element_bytes(table),
       [&](Index start, Index size, std::byte* pinned) {
         pack(threads, table, start, size, pinned);
       });
  return dense_like(table, to);
}

void Staging::with_copy(int threads, const View& table, int device,
                        const std::function<void(const View&)>& use) {
  const Index bytes = table.rows * table.cols * element_bytes(table);
  const Index offset = reserve(bytes);
  Slot& slot = slots_[current_];
  if (!slot.memory) {
    slot.memory = pool_.allocate(slot.capacity);
    // The pool's memory is free only in the compute stream's order.
    check(cudaEventRecord(slot.used.get(), compute_), "cudaEventRecord");
  }
  std::byte* pinned = static_cast<std::byte*>(slot.pinned.get()) + offset;
  void* twin = static_cast<std::byte*>(slot.memory.get()) + offset;
  pack(threads, table, 0, bytes, pinned);
  View copy = dense_like(table, twin);
  copy.device = device;

  // Before overwriting the device buffer.
  check(cudaStreamWaitEvent(copies_.get(), slot.used.get(), 0), "cudaStreamWaitEvent");
  check(cudaMemcpyAsync(twin, pinned, static_cast<std::size_t>(bytes), cudaMemcpyHostToDevice,
                        copies_.get()),
        "a copy");
  check(cudaEventRecord(slot.arrived.get(), copies_.get()), "cudaEventRecord");

  // Before computing.
  check(cudaStreamWaitEvent(compute_, slot.arrived.get(), 0), "cudaStreamWaitEvent");
  use(copy);
}

bool Staging::finish() noexcept {
  crew_.dismiss();
  const bool computed = cudaStreamSynchronize(compute_) == cudaSuccess;
  const bool copied = cudaStreamSynchronize(copies_.get()) == cudaSuccess;
  if (!computed || !copied) static_cast<void>(cudaGetLastError());
  for (Slot& slot : slots_) {
    slot.memory.reset();
    if (slot.capacity <= largest_kept_slot) continue;
    slot.pinned.reset();
    slot.capacity = 0;
  }
  current_ = 0;
  filled_ = 0;
  return computed && copied;
}

}  // namespace gprelm::detail::cuda
