#include "cli/data/frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gprelm::cli {
namespace {

/// The columns as one view, if they are evenly spaced in memory.
std::optional<View> side_by_side(std::span<const Cells> columns) {
  View whole = columns.front().view();
  whole.cols = std::ssize(columns);
  const Index step = whole.col_stride * (whole.type == View::Type::float32 ? 4 : 8);
  for (Index i = 1; i < whole.cols; ++i) {
    if (!columns[i].mapping || columns[i].mapping != columns.front().mapping ||
        static_cast<const char*>(columns[i].mapped.data) - static_cast<const char*>(whole.data) !=
            i * step) {
      return {};
    }
  }
  return whole;
}

/// Some rows of the columns, in order: in place if they can be, else copied to `buffer`.
View select(std::span<const Cells> columns, std::span<const Index> rows,
            std::vector<double>& buffer) {
  if (columns.empty()) return {};
  const Index count = std::ssize(rows);
  if (rows.back() - rows.front() + 1 == count) {
    if (const auto whole = side_by_side(columns)) return whole->slice(rows.front(), count);
  }
  buffer.resize(rows.size() * columns.size());
  double* out = buffer.data();
  for (const Cells& column : columns) {
    const View view = column.view();
    for (const Index row : rows) *out++ = value_at(view, row);
  }
  return View::col_major(buffer.data(), count, std::ssize(columns));
}

}  // namespace

std::vector<Index> Frame::labelled_rows(Index first, Index last) const {
  std::vector<Index> kept(last - first);
  std::iota(kept.begin(), kept.end(), first);
  for (const Cells& target : targets) {
    const View view = target.view();
    if (target.present == view.rows) continue;
    std::erase_if(kept, [&](Index row) { return std::isnan(value_at(view, row)); });
  }
  return kept;
}

Frame read_frame(Table& table, const Roles& roles, std::vector<Request> requests) {
  const std::size_t inputs = roles.inputs.size();
  const std::size_t targets = roles.targets.size();
  requests.resize(inputs + targets);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    requests[i].column = i < inputs ? roles.inputs[i] : roles.targets[i - inputs];
  }
  if (roles.weight) requests.push_back({*roles.weight, Kind::number});

  Frame frame;
  for (Cells& cells : table.read(requests)) {
    auto& after_inputs = frame.targets.size() < targets ? frame.targets : frame.weights;
    (frame.inputs.size() < inputs ? frame.inputs : after_inputs).push_back(std::move(cells));
  }
  return frame;
}

void FrameSource::rewind() {
  frame_ = 0;
  row_ = 0;
}

std::optional<Rows> FrameSource::next() {
  while (frame_ < frames_.size()) {
    const Frame& frame = frames_[frame_];
    const Index last = std::min(row_ + chunk_rows_, frame.rows());
    const std::vector<Index> rows = frame.labelled_rows(row_, last);
    row_ = last == frame.rows() ? 0 : last;
    if (row_ == 0) ++frame_;
    if (rows.empty()) continue;
    return Rows{select(frame.inputs, rows, x_), select(frame.targets, rows, y_),
                select(frame.weights, rows, weights_)};
  }
  return {};
}

Index chunk_rows_for(Index values) {
  return std::clamp<Index>((Index{1} << 23) / values, 256, Index{1} << 18);
}

}  // namespace gprelm::cli
