#include "features/box_group.hpp"

#include <string>

#include "backend/steps.hpp"

namespace gprelm::detail {
namespace {

class BoxMap final : public GroupMap {
 public:
  BoxMap(Backend& backend, const BoxGroup::Boxes& boxes)
      : boxes_{share(backend, boxes.inputs), share(backend, boxes.lows),
               share(backend, boxes.highs), share(backend, boxes.gains)} {}

  void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const override {
    block.lane.apply({BoxStep{boxes_.inputs, boxes_.lows, boxes_.highs, boxes_.gains, block.inputs,
                              block.features}});
    if (!sqrt_weights.empty()) block.lane.multiply(sqrt_weights, block.features);
  }

  /// A step is flat wherever it has a derivative.
  void differentiate(const GroupBlock& block, Matrix /*slopes*/, double keep,
                     Matrix out) const override {
    if (keep != 1) scale(block.lane, out, keep);
  }

 private:
  BoxGroup::Boxes boxes_;
};

}  // namespace

double BoxGroup::row_trace() const { return sum_of_squared(boxes_.gains.data, size()); }

double BoxGroup::row_flops() const { return 8 * static_cast<double>(boxes_.lows.size()); }

std::shared_ptr<const NodeGroup> BoxGroup::bare() const {
  Boxes boxes = boxes_;
  boxes.gains = shared_array({size(), 1, 1});
  return std::make_shared<BoxGroup>(std::move(boxes));
}

std::shared_ptr<const GroupMap> BoxGroup::on(Backend& backend) const {
  return std::make_shared<BoxMap>(backend, boxes_);
}

StoredGroup BoxGroup::store() const {
  StoredGroup stored{std::string(kind)};
  stored.tensors.put("inputs", boxes_.inputs, Tensor::Type::int32);
  stored.tensors.put("lows", boxes_.lows);
  stored.tensors.put("highs", boxes_.highs);
  stored.tensors.put("gains", boxes_.gains);
  return stored;
}

std::shared_ptr<const NodeGroup> BoxGroup::restore(StoredGroup stored, Index inputs) {
  Tensors& tensors = stored.tensors;
  const ConstArray own = tensors.take("inputs", Tensors::any, Tensors::any);
  Boxes boxes{own, tensors.take("lows", own.rows, own.cols),
              tensors.take("highs", own.rows, own.cols), tensors.take("gains", own.cols, 1)};
  require_consistent(
      all_whole_in(own, 0, inputs - 1) && all_within(boxes.gains, least_node_gain, most_node_gain),
      "group of box nodes");
  return std::make_shared<BoxGroup>(std::move(boxes));
}

}  // namespace gprelm::detail
