#include "cuda/staging.hpp"

#include <cstdlib>
#include <cstring>

#include "backend/parallel.hpp"

namespace gprelm::detail::cuda {
namespace {

/// Copies `table` densely to `to`, in its own order, and returns the view of the copy.
template <class T>
View pack(int threads, const View& table, void* to) {
  const bool by_rows = std::abs(table.col_stride) <= std::abs(table.row_stride);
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

}  // namespace

Staging::Staging(cudaStream_t compute, int threads) : compute_(compute), threads_(threads) {}

void Staging::with_copy(const View& table, int device,
                        const std::function<void(const View&)>& use) {
  Slot& slot = slots_[next_++ % slots_.size()];
  const bool single = table.type == View::Type::float32;
  const Index bytes = table.rows * table.cols * (single ? 4 : 8);

  // Before refilling the pinned buffer.
  check(cudaEventSynchronize(slot.arrived.get()), "a copy");
  if (bytes > slot.capacity) {
    check(cudaEventSynchronize(slot.used.get()), "queued work");
    slot.pinned = allocate_pinned(bytes);
    slot.memory = allocate(bytes);
    slot.capacity = bytes;
  }
  View copy = (single ? pack<float> : pack<double>)(threads_, table, slot.pinned.get());
  copy.data = slot.memory.get();
  copy.device = device;

  // Before overwriting the device buffer.
  check(cudaStreamWaitEvent(copies_.get(), slot.used.get(), 0), "cudaStreamWaitEvent");
  check(cudaMemcpyAsync(slot.memory.get(), slot.pinned.get(), static_cast<std::size_t>(bytes),
                        cudaMemcpyHostToDevice, copies_.get()),
        "a copy");
  check(cudaEventRecord(slot.arrived.get(), copies_.get()), "cudaEventRecord");

  // Before computing.
  check(cudaStreamWaitEvent(compute_, slot.arrived.get(), 0), "cudaStreamWaitEvent");
  use(copy);
  check(cudaEventRecord(slot.used.get(), compute_), "cudaEventRecord");
}

}  // namespace gprelm::detail::cuda
