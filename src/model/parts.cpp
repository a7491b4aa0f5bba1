#include "model/parts.hpp"

#include <algorithm>
#include <cstddef>

#include "data/encoding.hpp"

namespace gprelm::detail {

Index rows_in_a_part(Job& job, Index rows, Index row_values, double row_flops) {
  const Backend& backend = job.backend();
  const Index blocks = blocks_in_a_second(row_flops);
  Index size = std::min(
      {blocks * backend.block_rows() * backend.lanes(), (Index{1} << 24) / row_values + 1, rows});
  while (size > 1 && !job.has_room(static_cast<double>(4 * size * row_values))) size /= 2;
  return size;
}

Parts::Parts(Job& job, const View& x, const Needs& needs)
    : job_(job), x_(x), direct_(job.backend().device() == needs.results_device) {
  Backend& backend = job.backend();
  // A part may need room for its rows, its results, and one more value a row for the caller's use.
  const Index row_values = x.cols + (direct_ ? 0 : needs.result_values) + 1;
  size_ = rows_in_a_part(job, x.rows, row_values, needs.row_flops);
  if (!needs.reads_rows || x.device == backend.device()) return;
  rows_ = make_array(backend, x.cols, size_);
  copying_terms_ = upload<Term>(backend, copying_terms(x.cols));
}

void* Parts::add_buffer(void* target, Index row_bytes) {
  buffers_.push_back({job_.backend().allocate(size_ * row_bytes), target, row_bytes});
  return buffers_.back().memory.get();
}

View Parts::rows_from(Index first, Index count) const {
  if (rows_.empty()) return x_.slice(first, count);
  return View::row_major(rows_.col_range(first % size_, count).data, count, x_.cols,
                         job_.backend().device());
}

View Parts::rows_of(const Block& block) const { return rows_from(block.first, block.count); }

void Parts::send_rows(Index first, Index count) {
  Backend& backend = job_.backend();
  const Index end = std::min(first + count, x_.rows);
  for (Index row = first; row < end; row += backend.block_rows()) {
    const Index some = std::min(backend.block_rows(), end - row);
    backend.encode(x_.slice(row, some), copying_terms_.get(), {},
                   rows_.col_range(row % size_, some));
  }
}

void Parts::rewind() { first_ = count_ = 0; }

std::optional<Rows> Parts::next() {
  for (const Buffer& buffer : buffers_) {
    if (count_ == 0) break;
    job_.backend().download(buffer.memory.get(),
                            static_cast<std::byte*>(buffer.target) + first_ * buffer.row_bytes,
                            count_ * buffer.row_bytes);
  }
  first_ += count_;
  count_ = std::min(size_, x_.rows - first_);
  if (count_ == 0) return std::nullopt;
  report_progress("predicting", first_, x_.rows);
  return Rows{.x = rows_from(first_, count_)};
}

void Parts::run(const Network& network, Index spare_rows,
                const std::function<void(const FeatureMap&, const Block&)>& body) {
  const Network features = network.for_new_rows();
  Pass pass(job_, features, x_.rows, {.spare_rows = spare_rows});
  if (!rows_.empty()) send_rows(0, size_);
  pass.run(*this, {}, [&](const Block& block) {
    body(pass.map(), block);
    // The block's place in the copy is free now, and the next part's rows can travel to it while
    // the GPU computes.
    if (!rows_.empty()) send_rows(block.first + size_, block.count);
  });
  job_.backend().synchronize();
}

}  // namespace gprelm::detail
