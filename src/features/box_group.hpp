// Box nodes: each is 1 where a few inputs all lie within its bounds, and 0 elsewhere.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "features/node_group.hpp"

namespace gprelm::detail {

class BoxGroup final : public NodeGroup {
 public:
  static constexpr std::string_view kind = "box";

  /// Dense, and in host memory. See `BoxStep`.
  struct Boxes {
    ConstArray inputs;
    ConstArray lows;
    ConstArray highs;
    /// A feature is its node's output times its gain, which is so the deviation of its prior.
    ConstArray gains;
  };

  explicit BoxGroup(Boxes boxes) : boxes_(std::move(boxes)) {}
  static std::shared_ptr<const NodeGroup> restore(StoredGroup stored, Index inputs);

  [[nodiscard]] NodeKind node_kind() const override { return NodeKind::box; }
  [[nodiscard]] Index size() const override { return boxes_.gains.rows; }
  [[nodiscard]] Index width() const override { return size(); }
  [[nodiscard]] Index memo_height() const override { return 0; }
  [[nodiscard]] double row_trace() const override;
  [[nodiscard]] double reach(Index feature) const override { return boxes_.gains(feature, 0); }
  [[nodiscard]] double row_flops() const override;
  [[nodiscard]] std::shared_ptr<const NodeGroup> bare() const override;
  [[nodiscard]] std::shared_ptr<const GroupMap> on(Backend& backend) const override;
  [[nodiscard]] StoredGroup store() const override;

 private:
  Boxes boxes_;
};

}  // namespace gprelm::detail
