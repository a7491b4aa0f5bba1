#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cli/data/columns.hpp"
#include "cli/table/table.hpp"
#include "gprelm/view.hpp"

namespace gprelm::cli {

/// One file's columns, by their part.
struct Frame {
  std::vector<Cells> inputs{};
  std::vector<Cells> targets{};
  std::vector<Cells> weights{};  ///< One or none.

  [[nodiscard]] Index rows() const { return inputs.front().view().rows; }

  /// The rows from `first` to before `last` that lack no target.
  [[nodiscard]] std::vector<Index> labelled_rows(Index first, Index last) const;
};

/// Reads the columns of `roles`. `requests` has the kind and remedy of each input, then of each
/// target; any more are not used.
Frame read_frame(Table& table, const Roles& roles, std::vector<Request> requests);

/// Hands out frames a chunk at a time, without the rows that lack a target. Columns that lie side
/// by side in a mapped file are not copied.
class FrameSource final : public Source {
 public:
  /// The frames must outlive the source.
  FrameSource(std::span<const Frame> frames, Index chunk_rows)
      : frames_(frames), chunk_rows_(chunk_rows) {}

  void rewind() override;
  std::optional<Rows> next() override;

 private:
  std::span<const Frame> frames_;
  Index chunk_rows_;
  std::size_t frame_ = 0;
  Index row_ = 0;
  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<double> weights_;
};

/// All of a frame's rows at once. At least one must lack no target.
class WholeFrame {
 public:
  explicit WholeFrame(Frame frame)
      : frame_(std::move(frame)), source_({&frame_, 1}, frame_.rows()), rows_(*source_.next()) {}
  WholeFrame(const WholeFrame&) = delete;
  WholeFrame& operator=(const WholeFrame&) = delete;

  [[nodiscard]] const Rows& rows() const { return rows_; }

 private:
  Frame frame_;
  FrameSource source_;
  Rows rows_;
};

/// How many rows of so many values make a chunk that keeps the threads busy in bounded memory.
Index chunk_rows_for(Index values);

}  // namespace gprelm::cli
