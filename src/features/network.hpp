// What maps a table's rows to their features, and its targets to the outputs that are fitted.
#pragma once

#include <memory>
#include <vector>

#include "data/effects.hpp"
#include "features/node_group.hpp"

namespace gprelm::detail {

/// All its groups take the same inputs, and their features follow one another. Its sizes are the
/// sums of theirs; see `NodeGroup`.
struct HiddenLayer {
  std::vector<std::shared_ptr<const NodeGroup>> groups;

  [[nodiscard]] Index size() const { return sum(&NodeGroup::size); }
  [[nodiscard]] Index width() const { return sum(&NodeGroup::width); }
  [[nodiscard]] Index memo_height() const { return sum(&NodeGroup::memo_height); }
  [[nodiscard]] double row_trace() const { return sum(&NodeGroup::row_trace); }
  [[nodiscard]] double row_flops() const { return sum(&NodeGroup::row_flops); }
  /// The number of its nodes that are of this kind.
  [[nodiscard]] Index size(NodeKind kind) const;

 private:
  template <class T>
  [[nodiscard]] T sum(T (NodeGroup::*quantity)() const) const {
    T total = 0;
    for (const auto& group : groups) total += (*group.*quantity)();
    return total;
  }
};

struct Network {
  Index columns = 0;         ///< Of the table's inputs.
  std::vector<Term> inputs;  ///< From those columns to what the first layer takes in.
  /// Each takes in the features of the one before. Only `multilayer` and centres make more than
  /// one.
  std::vector<HiddenLayer> layers{};
  std::vector<Term> targets{};
  Effects effects{};  ///< For the inputs of that kind.

  /// The layer whose features the posterior sees.
  [[nodiscard]] const HiddenLayer& last() const { return layers.back(); }
  /// L, the number of its nodes.
  [[nodiscard]] Index nodes() const { return last().size(); }
  /// The length of a feature vector.
  [[nodiscard]] Index width() const { return last().width(); }
  /// A bound on a feature vector's squared norm.
  [[nodiscard]] double row_trace() const { return last().row_trace(); }
  /// About how much work a row's features take.
  [[nodiscard]] double row_flops() const;
  [[nodiscard]] Index outputs() const { return std::ssize(targets); }

  [[nodiscard]] Network with_targets(std::vector<Term> others) const;
  /// The same network without targets, for rows whose targets it was not fitted to.
  [[nodiscard]] Network for_new_rows() const;
  /// The same network for rows that are encoded already.
  [[nodiscard]] Network encoded() const;
  /// The same network with H as its features; see `NodeGroup::bare`.
  [[nodiscard]] Network bare() const;
};

/// Layers as plain values, to save, send or compare.
using StoredLayers = std::vector<std::vector<StoredGroup>>;

StoredLayers store_layers(const std::vector<HiddenLayer>& layers);
/// The first layer has so many inputs. Throws if the layers do not fit together.
std::vector<HiddenLayer> restore_layers(StoredLayers stored, Index inputs);

}  // namespace gprelm::detail
