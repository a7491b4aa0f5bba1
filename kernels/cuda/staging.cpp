#include "cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "backend/backend.hpp"
#include "backend/parallel.hpp"

namespace gprelm::detail::cuda {
namespace {

constexpr Index smallest_slot = Index{2} << 20;
/// An upload travels in parts of at most this size, so that one is packed while another is sent.
constexpr Index largest_part = Index{16} << 20;
/// Pinned memory cannot be swapped out, so a larger buffer is not kept from one job to the next.
constexpr Index largest_kept_slot = Index{64} << 20;

bool lies_by_rows(const View& table) {
  return std::abs(table.col_stride) <= std::abs(table.row_stride);
}

/// Copies `table` densely to `to`, in its own order, and returns the view of the copy.
template <class T>
View pack_values(int threads, const View& table, void* to) {
  const bool by_rows = lies_by_rows(table);
  const View packed = by_rows ? View::row_major(static_cast<const T*>(to), table.rows, table.cols)
                              : View::col_major(static_cast<const T*>(to), table.rows, table.cols);
  const double cost = 20.0 * static_cast<double>(table.rows * table.cols);
  parallel_strips(threads, table.rows, cost, [&](Index first, Index count) {
    const T* source = static_cast<const T*>(table.data) + first * table.row_stride;
    T* target = static_cast<T*>(to) + first * packed.row_stride;
    if (by_rows && table.row_stride == table.cols && table.col_stride == 1) {
      std::memcpy(target, source, static_cast<std::size_t>(count * table.cols) * sizeof(T));
      return;
    }
    const auto move = [&](Index row, Index col) {
      target[row * packed.row_stride + col * packed.col_stride] =
          source[row * table.row_stride + col * table.col_stride];
    };
    if (by_rows) {
      for (Index row = 0; row < count; ++row) {
        for (Index col = 0; col < table.cols; ++col) move(row, col);
      }
    } else {
      for (Index col = 0; col < table.cols; ++col) {
        for (Index row = 0; row < count; ++row) move(row, col);
      }
    }
  });
  return packed;
}

View pack(int threads, const View& table, void* to) {
  return table.type == View::Type::float32 ? pack_values<float>(threads, table, to)
                                           : pack_values<double>(threads, table, to);
}

}  // namespace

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

void Staging::send(void* to, Index bytes, const std::function<void(std::byte*)>& fill) {
  const Index offset = reserve(bytes);
  Slot& slot = slots_[current_];
  std::byte* pinned = static_cast<std::byte*>(slot.pinned.get()) + offset;
  fill(pinned);
  slot.read_by_compute = true;
  check(cudaMemcpyAsync(to, pinned, static_cast<std::size_t>(bytes), cudaMemcpyHostToDevice,
                        compute_),
        "a copy");
}

void Staging::upload(int threads, const void* from, void* to, Index bytes) {
  for (Index done = 0; done < bytes; done += largest_part) {
    const Index size = std::min(largest_part, bytes - done);
    send(static_cast<std::byte*>(to) + done, size, [&](std::byte* pinned) {
      parallel_strips(
          threads, size, 2.5 * static_cast<double>(size), [&](Index first, Index count) {
            std::memcpy(pinned + first, static_cast<const std::byte*>(from) + done + first,
                        static_cast<std::size_t>(count));
          });
    });
  }
}

View Staging::upload(int threads, const View& table, void* to) {
  // The columns of a table that lies by columns are the rows of its transpose.
  const bool by_rows = lies_by_rows(table);
  View lines = table;
  if (!by_rows) {
    std::swap(lines.rows, lines.cols);
    std::swap(lines.row_stride, lines.col_stride);
  }
  const Index size = element_bytes(table);
  const Index width = std::min(lines.cols, largest_part / size);
  const Index height = largest_part / size / std::max<Index>(width, 1);
  // A part is some whole lines, or a stretch of one.
  for (Index row = 0; row < lines.rows; row += height) {
    for (Index col = 0; col < lines.cols; col += width) {
      View part = lines.slice(row, std::min(height, lines.rows - row));
      part.data = static_cast<const std::byte*>(part.data) + col * lines.col_stride * size;
      part.cols = std::min(width, lines.cols - col);
      send(static_cast<std::byte*>(to) + (row * lines.cols + col) * size,
           part.rows * part.cols * size, [&](std::byte* pinned) { pack(threads, part, pinned); });
    }
  }
  View copy = table;
  copy.data = to;
  copy.row_stride = by_rows ? table.cols : 1;
  copy.col_stride = by_rows ? 1 : table.rows;
  return copy;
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
  void* pinned = static_cast<std::byte*>(slot.pinned.get()) + offset;
  void* twin = static_cast<std::byte*>(slot.memory.get()) + offset;
  View copy = pack(threads, table, pinned);
  copy.data = twin;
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
