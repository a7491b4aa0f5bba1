// Local nodes: each is exp(-distance) from a centre. Their features are whitened (Nystroem's
// method), so that the prior is that of a Gaussian process with this kernel, as far as the centres
// span it.
#pragma once

#include <memory>
#include <string_view>

#include "features/node_group.hpp"

namespace gprelm::detail {

class LocalGroup final : public NodeGroup {
 public:
  static constexpr std::string_view kind = "local";
  /// The whitener is computed on loading, so a small file must not be able to ask for a vast one.
  static constexpr Index most_centres = 4096;

  /// Dense, and in host memory. The first three are those of a `Warp`.
  struct Geometry {
    ConstArray inputs;
    ConstArray knots;
    ConstArray heights;
    ConstArray centres;  ///< A point to a column.
  };

  /// `gain` is the deviation of the prior.
  LocalGroup(Geometry geometry, double gain);
  static std::shared_ptr<const NodeGroup> restore(StoredGroup stored, Index inputs);

  [[nodiscard]] NodeKind node_kind() const override { return NodeKind::local; }
  [[nodiscard]] Index size() const override { return geometry_.centres.cols; }
  [[nodiscard]] Index width() const override { return size(); }
  /// The row's point, and its squared norm.
  [[nodiscard]] Index memo_height() const override { return geometry_.centres.rows + 1; }
  [[nodiscard]] double row_trace() const override { return gain_ * gain_; }
  [[nodiscard]] double reach(Index /*feature*/) const override { return gain_; }
  [[nodiscard]] double row_flops() const override;
  [[nodiscard]] std::shared_ptr<const NodeGroup> bare() const override;
  [[nodiscard]] std::shared_ptr<const GroupMap> on(Backend& backend) const override;
  [[nodiscard]] StoredGroup store() const override;

 private:
  Geometry geometry_;
  double gain_;
  ConstArray centre_squares_;
  ConstArray
      whitener_;  ///< The features are its inverse times the outputs. Empty if they are bare.
};

}  // namespace gprelm::detail
