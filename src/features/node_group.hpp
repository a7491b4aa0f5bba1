// A hidden layer is a list of groups of nodes. All the nodes of a group are of one kind, and only
// the group knows how that kind works. node_kinds.cpp lists the kinds.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "data/tensors.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// What a node's output may be multiplied by. Within these, float32 can hold its feature.
inline constexpr double least_node_gain = 0x1p-24;
inline constexpr double most_node_gain = 0x1p24;

/// One group's part of a block of rows. The rows are the matrices' columns.
struct GroupBlock {
  Backend& lane;
  ConstMatrix inputs;  ///< What the group's layer takes in.
  Matrix features;     ///< `NodeGroup::width` for each row.
  Matrix memo;         ///< `NodeGroup::memo_height` for each row.
  /// For `differentiate`: empty, or the derivative with respect to each row's `Block::missed`.
  ConstMatrix missed_slopes{};
};

/// A group in a back end's memory. Its functions neither allocate nor wait, and several lanes may
/// call them at once.
class GroupMap {
 public:
  virtual ~GroupMap() = default;

  /// Sets the block's memo, and its features, each row's times its entry of `sqrt_weights` unless
  /// that is empty.
  virtual void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const = 0;

  /// The chain rule, for a block that was evaluated without weights. `slopes` are the derivatives
  /// of some function with respect to the features, and are destroyed. `out` becomes `keep` times
  /// itself plus the derivatives with respect to the inputs.
  virtual void differentiate(const GroupBlock& block, Matrix slopes, double keep,
                             Matrix out) const = 0;
};

/// All that defines a group, as plain values. Model files hold it as it is, so what a kind stores
/// is part of their format.
struct StoredGroup {
  std::string kind;
  std::map<std::string, double> settings{};
  Tensors tensors{};

  bool operator==(const StoredGroup&) const = default;
};

/// A group in host memory. It never changes, so networks share it.
class NodeGroup {
 public:
  virtual ~NodeGroup() = default;

  [[nodiscard]] virtual NodeKind node_kind() const = 0;
  /// The number of nodes.
  [[nodiscard]] virtual Index size() const = 0;
  /// The number of features that they give a row.
  [[nodiscard]] virtual Index width() const = 0;
  /// How many more values `evaluate` keeps for each row, because `differentiate` will need them.
  [[nodiscard]] virtual Index memo_height() const = 0;
  /// A bound on the squared norm of a row's features.
  [[nodiscard]] virtual double row_trace() const = 0;
  /// A bound on the magnitude of one feature.
  [[nodiscard]] virtual double reach(Index feature) const = 0;
  /// About how much work a row's features take.
  [[nodiscard]] virtual double row_flops() const = 0;

  /// The same nodes, with their bare outputs as the features: the paper's H.
  [[nodiscard]] virtual std::shared_ptr<const NodeGroup> bare() const = 0;
  [[nodiscard]] virtual std::shared_ptr<const GroupMap> on(Backend& backend) const = 0;
  /// `restore_group` undoes it.
  [[nodiscard]] virtual StoredGroup store() const = 0;
};

}  // namespace gprelm::detail
