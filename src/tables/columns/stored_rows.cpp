#include "tables/columns/stored_rows.hpp"

#include <algorithm>

namespace gprelm::tables {
namespace {

Rows read_rows(const StoredRows& file, Index first, Index count, std::vector<double>& buffer) {
  buffer.resize(std::max(buffer.size(), count * file.coding->shape.width()));
  return file.coding->apply(buffer.data(), file.replay.read(first, count, buffer.data()));
}

}  // namespace

Rows Coding::apply(double* values, Index rows) const {
  const auto width = static_cast<Index>(shape.width());
  for (double* row = values; row < values + rows * width; row += width) {
    for (const auto& [place, code_of] : codes) {
      const double code = decided(row[place]);
      if (code >= 0) row[place] = code_of[static_cast<std::size_t>(code)];
    }
    for (std::size_t i = 0; i < kept_inputs.size(); ++i) row[i] = row[kept_inputs[i]];
  }
  const auto view = [&](std::size_t first, std::size_t cols) {
    if (cols == 0 || rows == 0) return View{.cols = static_cast<Index>(cols)};
    return View{values + first, rows, static_cast<Index>(cols), width, 1};
  };
  const std::size_t weights = shape.inputs + shape.targets;
  return {view(0, kept_inputs.empty() ? shape.inputs : kept_inputs.size()),
          view(shape.inputs, shape.targets), view(weights, shape.weights),
          view(weights + shape.weights, shape.groups),
          view(weights + shape.weights + shape.groups, shape.times)};
}

StoredSource::StoredSource(std::span<const StoredRows> files, Index chunk_rows)
    : files_(files),
      chunk_rows_(chunk_rows),
      ahead_([this](std::vector<double>& buffer) { return read(buffer); }) {}

void StoredSource::rewind() {
  ahead_.stop();
  file_ = 0;
  row_ = 0;
}

std::optional<Rows> StoredSource::next() {
  const std::optional<Rows> rows = ahead_.next();
  // A fit needs the most memory after its first pass, while it chooses its layer.
  if (!rows && !std::exchange(read_through_, true)) ahead_.release();
  return rows;
}

std::optional<Rows> StoredSource::read(std::vector<double>& buffer) {
  for (; file_ < files_.size(); ++file_, row_ = 0) {
    const StoredRows& file = files_[file_];
    while (const Index count = std::min(chunk_rows_, file.replay.rows - row_)) {
      const Rows rows = read_rows(file, std::exchange(row_, row_ + count), count, buffer);
      if (rows.x.rows > 0) return rows;
    }
  }
  return {};
}

RowsInMemory::RowsInMemory(StoredRows file) {
  const StoredRows spent = std::move(file);  // Its temporary file can go.
  rows_ = read_rows(spent, 0, spent.replay.rows, values_);
}

Index chunk_rows_for(Index values, Index memory) {
  constexpr Index most_bytes = Index{64} << 20;
  const Index bytes = memory > 0 ? std::min(most_bytes, memory / 16) : most_bytes;
  return std::clamp<Index>(bytes / Index{sizeof(double)} / values, 1, Index{1} << 18);
}

}  // namespace gprelm::tables
