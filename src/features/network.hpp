// From a table's rows to their features, a block at a time.
#pragma once

#include <vector>

#include "backend/array.hpp"

namespace gprelm::detail {

enum class Features {
  correlation,  ///< [z; 1] / sqrt(2), whose products are Eq. 29.
  hidden,       ///< The hidden outputs as they are.
};

/// The map from a table's rows to their features, and to their outputs.
struct Network {
  std::vector<Term> inputs;
  ConstMatrix nodes;  ///< In host memory, dense. Each column is a node: its weights, then its bias.
  std::vector<Term> targets{};
  Features features = Features::correlation;
  std::vector<ConstMatrix> stack{};  ///< Sigmoid layers that come before `nodes`.

  /// The length of a feature vector.
  [[nodiscard]] Index width() const { return nodes.cols + (correlates() ? 1 : 0); }
  [[nodiscard]] Index outputs() const { return std::ssize(targets); }
  [[nodiscard]] bool correlates() const { return features == Features::correlation; }
  /// What a feature vector's squared norm cannot pass.
  [[nodiscard]] double row_trace() const {
    return correlates() ? 1 : static_cast<double>(nodes.cols);
  }

  [[nodiscard]] Network with_targets(std::vector<Term> others) const;
  /// The same network for rows that are encoded already.
  [[nodiscard]] Network encoded() const;
};

/// The correlation network of `nodes` for rows that are encoded already.
Network encoded_network(ConstMatrix nodes, Index outputs);

/// Some consecutive rows, one to a column. Whoever gets a block may overwrite all of it.
struct Block {
  Backend& lane;
  Index count;
  double* spare;    ///< What `take` has not handed out yet.
  int slot = 0;     ///< See `Pass::lanes`.
  Index first = 0;  ///< The number of its first row.

  Matrix both{};  ///< `phi` above the outputs, each row times the square root of its weight.
  Matrix phi{};
  Matrix centring{};      ///< See `Backend::correlation_features`.
  Matrix earlier{};       ///< The outputs of the network's `stack`, one layer above the other.
  Matrix inputs{};        ///< What the last layer takes in.
  Matrix sqrt_weights{};  ///< Of the rows' weights. Empty where there are none.

  /// Room for so many values for each row. It lasts as long as this copy of the block.
  Matrix take(Index height) {
    const Matrix part{spare, height, count, height};
    spare += ceil_div(part.size(), 8) * 8;
    return part;
  }

  /// The memory for `count` rows of which `height` values each are taken, in up to 16 parts.
  static constexpr Index room(Index height, Index count) { return height * count + Index{16} * 8; }
};

/// How far `FeatureMap::fill` takes the rows.
enum class Depth {
  features,
  last_inputs,  ///< It stops before the last layer, and `Block::phi` has no rows.
};

/// A network in a back end's memory.
class FeatureMap {
 public:
  FeatureMap(Backend& backend, const Network& network);

  /// How much of each row's room `fill` takes, and how much `pull_back`.
  [[nodiscard]] static Index fill_height(const Network& network, Depth depth = Depth::features);
  [[nodiscard]] static Index pull_back_height(const Network& network);

  /// Sets the block's matrices from `rows`.
  void fill(const Rows& rows, Block& block, Depth depth = Depth::features) const;

  /// A node to a row, with its bias last.
  [[nodiscard]] ConstMatrix last_layer() const { return layers_.back(); }

  /// The last layer: sets `phi`, which must have its room, and `centring`. `sqrt_weights` may be
  /// empty.
  void activate(Block& block, ConstMatrix sqrt_weights) const;

  /// Takes derivatives with respect to the features of unweighted rows, which it destroys, to
  /// derivatives with respect to the network's inputs.
  void pull_back(Block block, Matrix slopes, Matrix out) const;

 private:
  Index inputs_;
  Index width_;
  Index outputs_;
  Index earlier_;
  bool correlates_;
  std::shared_ptr<const Term> terms_;  ///< The inputs', the targets', then the weights' one.
  std::vector<Array> layers_;          ///< Transposed: a node to a row, with its bias last.
};

}  // namespace gprelm::detail
