#include "features/pass.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "data/callers_rows.hpp"

namespace gprelm::detail {

Pass::Pass(Job& job, const Network& network, Index rows, Needs needs)
    : job_(job), network_(network), rows_(rows), depth_(needs.depth) {
  Backend& backend = job.backend();
  const Index row_values = FeatureMap::fill_height(network, depth_) +
                           FeatureMap::fill_gap(backend, network, depth_) + needs.spare_rows;
  const auto values = [&](Index lanes) {
    return static_cast<double>(lanes) *
           (needs.lane_values + static_cast<double>(block_rows_ * row_values));
  };

  // Where the rows are few, or a sum for each lane would take too much memory, the threads work
  // together on one larger block.
  block_rows_ = needs.block_scale * backend.block_rows();
  Index lanes = backend.lanes();
  if (rows < lanes * block_rows_ || !job.has_room(2 * values(lanes))) {
    block_rows_ *= std::exchange(lanes, 1);
  }
  const Index most_rows = backend.device() == host ? most_cpu_rows(row_values, job.memory_limit())
                                                   : (Index{1} << 26) / row_values;
  block_rows_ = std::max<Index>(1, std::min({block_rows_, rows, most_rows}));
  while (block_rows_ > 16 && !job.has_room(2 * values(lanes))) block_rows_ /= 2;
  job.require_room(values(lanes), fmt::format("a layer of {} nodes", network.nodes()),
                   "use fewer nodes, or more memory");

  map_.emplace(backend, network);
  for (Index lane = 0; lane < lanes; ++lane) {
    buffers_.push_back(make_array(backend, Block::room(row_values, block_rows_), 1));
  }
}

void Pass::check_unchanged(const Rows& chunk, Index done) const {
  const std::vector<Term>& targets = network_.targets;
  const bool same_targets = targets.empty() || (chunk.y.rows == chunk.x.rows &&
                                                chunk.y.cols == targets.back().column + 1);
  if (done + chunk.x.rows > rows_ || chunk.x.cols != network_.columns || !same_targets ||
      (chunk.weights.data != nullptr && chunk.weights.rows != chunk.x.rows)) {
    refuse_changed_source();
  }
}

void Pass::run(Source& source, std::string_view stage,
               const std::function<void(const Block&)>& body) {
  Backend& backend = job_.backend();
  // The lanes wait for each other to report progress, so that comes only after about this many
  // flops each: a few times a second.
  constexpr Index step_flops = Index{1} << 33;
  const Index row_flops =
      network_.width() * network_.width() + static_cast<Index>(network_.row_flops());
  const Index step_rows =
      lanes() * block_rows_ * std::max<Index>(4, step_flops / row_flops / block_rows_);
  Index done = 0;
  source.rewind();
  while (const std::optional<Rows> chunk = source.next()) {
    if (chunk->x.rows == 0) continue;
    check_unchanged(*chunk, done);
    for (Index start = 0; start < chunk->x.rows; start += step_rows) {
      const Index count = std::min(step_rows, chunk->x.rows - start);
      const auto task = [&](Backend& lane, int slot, Index number) {
        const Index offset = number * block_rows_;
        const Rows rows = slice(*chunk, start + offset, std::min(block_rows_, count - offset));
        Block block{lane, rows.x.rows, buffers_[slot].data, slot, done + offset};
        map_->fill(rows, block, depth_);
        body(block);
      };
      const Index blocks = ceil_div(count, block_rows_);
      if (lanes() > 1) {
        backend.for_each(blocks, task);
      } else {
        for (Index number = 0; number < blocks; ++number) {
          heed_cancellation();
          task(backend, 0, number);
        }
      }
      done += count;
      if (!stage.empty()) report_progress(stage, done, rows_);
    }
    // The source may reuse the chunk's memory.
    if (chunk->x.device != host) backend.synchronize();
  }
  if (done != rows_) refuse_changed_source();
}

Array collect(Job& job, const Network& network, Source& source, Index rows,
              std::string_view stage) {
  Array all = make_array(job.backend(), network.width() + network.outputs(), rows);
  Pass(job, network, rows, {}).run(source, stage, [&](const Block& block) {
    copy(block.lane, block.both, all.col_range(block.first, block.both.cols));
  });
  return all;
}

}  // namespace gprelm::detail
