// Ridge nodes, the papers' kind: each is a sigmoid of a linear projection of the inputs.
#pragma once

#include <memory>
#include <string_view>

#include "features/network.hpp"

namespace gprelm::detail {

class RidgeGroup final : public NodeGroup {
 public:
  static constexpr std::string_view kind = "ridge";

  enum class Features {
    /// [z; 1] / sqrt(2), z being the outputs centred and scaled to norm 1, so that two rows'
    /// product is Eq. 29. The memo is the centring; see `Backend::correlation_features`.
    correlation,
    bare,  ///< The outputs as they are.
  };

  /// `nodes` are dense and in host memory. Each column is a node: its weights, then its bias.
  RidgeGroup(ConstArray nodes, Features features) : nodes_(std::move(nodes)), features_(features) {}
  static std::shared_ptr<const NodeGroup> restore(StoredGroup stored, Index inputs);

  [[nodiscard]] const ConstArray& nodes() const { return nodes_; }
  [[nodiscard]] bool correlates() const { return features_ == Features::correlation; }

  [[nodiscard]] NodeKind node_kind() const override { return NodeKind::ridge; }
  [[nodiscard]] Index size() const override { return nodes_.cols; }
  [[nodiscard]] Index width() const override { return size() + (correlates() ? 1 : 0); }
  [[nodiscard]] Index memo_height() const override { return correlates() ? 2 : 0; }
  [[nodiscard]] double row_trace() const override;
  [[nodiscard]] double reach(Index /*feature*/) const override {
    return correlates() ? sqrt_half : 1;
  }
  [[nodiscard]] double row_flops() const override;
  [[nodiscard]] std::shared_ptr<const NodeGroup> bare() const override;
  [[nodiscard]] std::shared_ptr<const GroupMap> on(Backend& backend) const override;
  [[nodiscard]] StoredGroup store() const override;

 private:
  ConstArray nodes_;
  Features features_;
};

class RidgeMap final : public GroupMap {
 public:
  RidgeMap(Backend& backend, const RidgeGroup& group);

  /// A node to a row, with its bias last.
  [[nodiscard]] ConstMatrix nodes() const { return nodes_; }

  void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const override;
  void differentiate(const GroupBlock& block, Matrix slopes, double keep,
                     Matrix out) const override;

 private:
  [[nodiscard]] ConstMatrix weights() const { return nodes_.col_range(0, nodes_.cols - 1); }
  [[nodiscard]] ConstMatrix biases() const { return nodes_.col_range(nodes_.cols - 1, 1); }

  Array nodes_;
  bool correlates_;
};

/// A layer of one such group.
HiddenLayer ridge_layer(ConstArray nodes, RidgeGroup::Features features);

/// A correlating group of these nodes, which ignore so many more inputs after their own.
std::shared_ptr<const NodeGroup> ridges_with_more_inputs(ConstMatrix nodes, Index more);

/// The first group of the network's last hidden layer. The noise model and fast precision are built
/// on ridge nodes, so that group is always of this kind.
const RidgeGroup& leading_ridges(const Network& network);

}  // namespace gprelm::detail
