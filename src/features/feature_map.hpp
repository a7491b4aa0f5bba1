// From a block of a table's rows to their features, on a back end.
#pragma once

#include <memory>
#include <vector>

#include "features/network.hpp"

namespace gprelm::detail {

/// Some consecutive rows, one to a column. Whoever gets a block may overwrite all of it.
struct Block {
  Backend& lane;
  Index count;
  double* spare;    ///< What `take` has not handed out yet.
  int slot = 0;     ///< See `Pass::lanes`.
  Index first = 0;  ///< The number of its first row.

  Matrix both{};  ///< `phi` above the outputs, each row times the square root of its weight.
  Matrix phi{};   ///< The last layer's features.
  Matrix memo{};  ///< The memos of all the groups, layer by layer; see `NodeGroup::memo_height`.
  /// The last layer's first group's part of `memo`. It is empty unless that group correlates.
  Matrix centring{};
  /// The prior variance that the features miss; see `KernelGroup`. Empty without such a group.
  Matrix missed{};
  Matrix encoded{};       ///< What the first layer takes in.
  Matrix earlier{};       ///< The features of the layers before the last, one above the other.
  Matrix inputs{};        ///< What the last layer takes in.
  Matrix sqrt_weights{};  ///< Of the rows' weights. Empty where there are none.

  /// Room for so many values for each row, and a gap after them. It lasts as long as this copy of
  /// the block.
  Matrix take(Index height, Index gap = 0) {
    const Matrix part{spare, height, count, height + gap};
    spare += ceil_div(part.stride * count, 8) * 8;
    return part;
  }

  /// The memory for `count` rows of which `height` values each are taken, in up to 24 parts.
  static constexpr Index room(Index height, Index count) { return height * count + Index{24} * 8; }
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
  /// What `fill` takes beyond its height on this back end, to align the rows' features.
  [[nodiscard]] static Index fill_gap(const Backend& backend, const Network& network, Depth depth);

  /// Sets the block's matrices from `rows`.
  void fill(const Rows& rows, Block& block, Depth depth = Depth::features) const;

  /// The last layer alone: sets `phi`, which must have its room, and that layer's memos.
  /// `sqrt_weights` may be empty.
  void activate(const Block& block, ConstMatrix sqrt_weights) const;

  /// Takes derivatives with respect to the features of unweighted rows, which it destroys, to
  /// derivatives with respect to the network's inputs. The function may depend on `Block::missed`
  /// too.
  void pull_back(Block block, Matrix slopes, Matrix out, ConstMatrix missed_slopes = {}) const;

  /// The map of `leading_ridges`, and its part of a block.
  [[nodiscard]] const GroupMap& leading_group() const { return *hidden_layer().groups.front().map; }
  [[nodiscard]] GroupBlock leading_part(const Block& block) const {
    return part_of(block, hidden_layer_, hidden_layer().groups.front());
  }

 private:
  /// Some consecutive rows of a matrix.
  struct Band {
    Index top = 0;
    Index height = 0;
    [[nodiscard]] Matrix of(Matrix matrix) const { return matrix.row_range(top, height); }
  };
  struct PlacedGroup {
    std::shared_ptr<const GroupMap> map;
    Band features;  ///< Within its layer's.
    Band memo;      ///< Within `Block::memo`.
  };
  struct PlacedLayer {
    std::vector<PlacedGroup> groups;
    Band features;  ///< Within `Block::earlier`, unless it is the last layer.
  };

  [[nodiscard]] const PlacedLayer& hidden_layer() const { return layers_[hidden_layer_]; }
  [[nodiscard]] GroupBlock part_of(const Block& block, std::size_t layer,
                                   const PlacedGroup& group) const;
  void evaluate(const Block& block, std::size_t layer, ConstMatrix sqrt_weights) const;

  Index inputs_;
  Index outputs_;
  Index copied_;  ///< The columns that effects need a copy of: all, or none.
  Effects effects_;
  bool misses_variance_;
  std::size_t hidden_layer_;
  Index memo_height_ = 0;
  std::shared_ptr<const Term> terms_;  ///< The inputs', the targets', the weights', the copy's.
  std::vector<PlacedLayer> layers_;
};

}  // namespace gprelm::detail
