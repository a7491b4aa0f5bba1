#include "features/ridge_group.hpp"

#include <string>
#include <utility>

#include "backend/cpu.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {

double RidgeGroup::row_trace() const { return correlates() ? 1 : static_cast<double>(size()); }

double RidgeGroup::row_flops() const {
  constexpr double sigmoid_flops = 40;
  return static_cast<double>(size()) * (2 * static_cast<double>(nodes_.rows) + sigmoid_flops);
}

std::shared_ptr<const NodeGroup> RidgeGroup::bare() const {
  return std::make_shared<RidgeGroup>(nodes_, Features::bare);
}

std::shared_ptr<const GroupMap> RidgeGroup::on(Backend& backend) const {
  return std::make_shared<RidgeMap>(backend, *this);
}

StoredGroup RidgeGroup::store() const {
  StoredGroup stored{std::string(kind), {{"correlation", correlates() ? 1 : 0}}};
  stored.tensors.put("nodes", nodes_);
  return stored;
}

std::shared_ptr<const NodeGroup> RidgeGroup::restore(StoredGroup stored, Index inputs) {
  const auto setting = stored.settings.find("correlation");
  require_consistent(
      setting != stored.settings.end() && (setting->second == 0 || setting->second == 1),
      "group of ridge nodes");
  return std::make_shared<RidgeGroup>(
      stored.tensors.take("nodes", inputs + 1, Tensors::any),
      setting->second == 1 ? Features::correlation : Features::bare);
}

RidgeMap::RidgeMap(Backend& backend, const RidgeGroup& group)
    : nodes_(transposed(backend, borrow(backend, group.nodes()))),
      correlates_(group.correlates()) {}

void RidgeMap::evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const {
  Backend& lane = block.lane;
  if (correlates_) {
    lane.correlation_features(nodes_, block.inputs, sqrt_weights, block.features, block.memo);
  } else {
    lane.gemm(1, Op::plain, weights(), Op::plain, block.inputs, 0, block.features);
    lane.sigmoid(biases(), block.features);
    if (!sqrt_weights.empty()) lane.multiply(sqrt_weights, block.features);
  }
}

void RidgeMap::differentiate(const GroupBlock& block, Matrix slopes, double keep,
                             Matrix out) const {
  Backend& lane = block.lane;
  if (correlates_) {
    lane.pull_back(block.features, block.memo, slopes);
  } else {
    lane.sigmoid_slope(block.features, slopes);
  }
  lane.gemm(1, Op::transposed, weights(), Op::plain, slopes.row_range(0, nodes_.rows), keep, out);
}

HiddenLayer ridge_layer(ConstArray nodes, RidgeGroup::Features features) {
  return {{std::make_shared<RidgeGroup>(std::move(nodes), features)}};
}

std::shared_ptr<const NodeGroup> ridges_with_more_inputs(ConstMatrix nodes, Index more) {
  Backend& cpu = cpu::serial();
  HostMatrix padded(nodes.rows + more, nodes.cols);
  copy(cpu, nodes.row_range(0, nodes.rows - 1), padded.view().row_range(0, nodes.rows - 1));
  copy(cpu, nodes.row_range(nodes.rows - 1, 1), padded.view().row_range(padded.rows - 1, 1));
  return std::make_shared<RidgeGroup>(shared_array(std::move(padded)),
                                      RidgeGroup::Features::correlation);
}

const RidgeGroup& leading_ridges(const Network& network) {
  const HiddenLayer& hidden = network.layers.end()[has_centres(network) ? -2 : -1];
  return dynamic_cast<const RidgeGroup&>(*hidden.groups.front());
}

}  // namespace gprelm::detail
