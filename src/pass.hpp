// The one loop over rows: it makes their features a block at a time, so H never exists whole.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/array.hpp"
#include "job.hpp"

namespace gprelm::detail {

/// The map from a table's rows to their features, and to their outputs.
struct Network {
  std::vector<Term> inputs;
  ConstMatrix nodes;  ///< In host memory, dense. Each column is a node: its weights, then its bias.
  std::vector<Term> targets{};

  /// The length of a feature vector, L + 1.
  [[nodiscard]] Index width() const { return nodes.cols + 1; }
  [[nodiscard]] Index outputs() const { return std::ssize(targets); }
};

/// The network of `nodes` for rows that are encoded already.
Network encoded_network(ConstMatrix nodes, Index outputs);

/// Rows in memory, as a source.
class WholeTable final : public Source {
 public:
  explicit WholeTable(const Rows& rows) : rows_(rows) {}
  void rewind() override { spent_ = false; }
  std::optional<Rows> next() override {
    return std::exchange(spent_, true) ? std::nullopt : std::optional(rows_);
  }

 private:
  Rows rows_;
  bool spent_ = false;
};

inline Rows slice(const Rows& rows, Index first, Index count) {
  return {rows.x.slice(first, count), rows.y.slice(first, count), rows.weights.slice(first, count)};
}

/// Some consecutive rows, one to a column. The body of a pass may overwrite all of it.
struct Block {
  Backend& lane;
  int slot;
  Index first;  ///< The number of its first row.
  Matrix both;  ///< `phi` above the outputs, each row times the root of its weight.
  Matrix phi;
  Matrix centring;  ///< See `Backend::correlation_features`.
  Matrix spare;
};

class Pass {
 public:
  struct Needs {
    Index spare_rows = 0;    ///< The height of `Block::spare`.
    double lane_values = 0;  ///< What the caller will allocate for each lane.
  };

  /// Plans the blocks for so many rows, and allocates them.
  Pass(Job& job, const Network& network, Index rows, Needs needs);

  /// Blocks come with slots from 0 to lanes() - 1.
  [[nodiscard]] int lanes() const { return static_cast<int>(buffers_.size()); }
  /// The nodes' weights, a node to a row, on the back end.
  [[nodiscard]] ConstMatrix weights() const { return nodes_.col_range(0, nodes_.cols - 1); }

  /// Runs `body` on every block. It reports progress if `stage` is not empty.
  void run(Source& source, std::string_view stage, const std::function<void(const Block&)>& body);

 private:
  struct Buffers {
    Array inputs;
    Array both;
    Array centring;
    Array roots;
    Array spare;
  };

  Block make_block(Backend& lane, int slot, const Rows& rows, Index first) const;
  void check_unchanged(const Rows& chunk, Index done) const;

  Job& job_;
  const Network& network_;
  Index rows_;
  Index block_rows_ = 0;
  std::shared_ptr<const Term> terms_;  ///< The inputs', the targets', then the weights' one.
  Array nodes_;                        ///< Transposed.
  std::vector<Buffers> buffers_;
};

/// `Block::both` of all the rows.
Array collect(Job& job, const Network& network, Source& source, Index rows,
              std::string_view stage = {});

}  // namespace gprelm::detail
