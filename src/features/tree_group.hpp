// Box nodes that are each a sum of thousands of boxes: the leaves of some boosted trees. A Gram
// matrix has room for only the largest boxes one by one, and the many small ones matter too.
//
// Such a sum fits its own rows far better than new ones, and a posterior would trust it too much.
// So it is cross-fitted, as effects are (data/effects.hpp). Each of several *forests* has not seen
// some folds. A training row gets the forest that has not seen it, and a new row the mean of them
// all.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "features/node_group.hpp"

namespace gprelm::detail {

class TreeGroup final : public NodeGroup {
 public:
  static constexpr std::string_view kind = "trees";

  /// The arrays are dense, and in host memory. See `TreeStep`.
  struct Forests {
    ConstArray nodes;
    ConstArray values;
    ConstArray trees;
    Index count = 0;
    Index fold_input = 0;
    double limit = 0;
  };

  TreeGroup(Forests forests, double gain) : forests_(std::move(forests)), gain_(gain) {}
  static std::shared_ptr<const NodeGroup> restore(StoredGroup stored, Index inputs);

  [[nodiscard]] NodeKind node_kind() const override { return NodeKind::box; }
  [[nodiscard]] Index size() const override { return forests_.values.rows; }
  [[nodiscard]] Index width() const override { return size(); }
  [[nodiscard]] Index memo_height() const override { return 0; }
  [[nodiscard]] double row_trace() const override {
    return static_cast<double>(size()) * reach(0) * reach(0);
  }
  [[nodiscard]] double reach(Index /*feature*/) const override { return gain_ * forests_.limit; }
  [[nodiscard]] double row_flops() const override;
  [[nodiscard]] std::shared_ptr<const NodeGroup> bare() const override;
  [[nodiscard]] std::shared_ptr<const GroupMap> on(Backend& backend) const override;
  [[nodiscard]] StoredGroup store() const override;

  [[nodiscard]] Index forests() const { return forests_.count; }
  /// Whether a forest was grown on the fold of one of some encoded training rows.
  [[nodiscard]] bool has_seen(Index forest, ConstMatrix rows, Index row) const;
  /// The features that one forest alone gives some encoded rows.
  [[nodiscard]] HostMatrix features_of(Backend& cpu, Index forest, ConstMatrix rows) const;

 private:
  Forests forests_;
  double gain_;
};

}  // namespace gprelm::detail
