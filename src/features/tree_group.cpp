#include "features/tree_group.hpp"

#include <cmath>
#include <string>

#include "backend/steps.hpp"

namespace gprelm::detail {
namespace {

class TreeMap final : public GroupMap {
 public:
  TreeMap(Backend& backend, TreeGroup::Forests forests, double gain)
      : forests_(std::move(forests)), gain_(gain) {
    for (ConstArray* array : {&forests_.nodes, &forests_.values, &forests_.trees})
      *array = share(backend, *array);
  }

  void evaluate(const GroupBlock& block, ConstMatrix sqrt_weights) const override {
    block.lane.apply(
        {TreeStep{forests_.nodes, forests_.values, forests_.trees, forests_.count,
                  forests_.fold_input, forests_.limit, gain_, block.inputs, block.features}});
    if (!sqrt_weights.empty()) block.lane.multiply(sqrt_weights, block.features);
  }

  /// A step is flat wherever it has a derivative.
  void differentiate(const GroupBlock& block, Matrix /*slopes*/, double keep,
                     Matrix out) const override {
    if (keep != 1) scale(block.lane, out, keep);
  }

 private:
  TreeGroup::Forests forests_;
  double gain_;
};

/// Whether no row can leave the list of nodes, or walk it for long.
bool is_walkable(const TreeGroup::Forests& forests, Index inputs) {
  constexpr Index most_depth = 255;
  const Index last = forests.nodes.cols - 1;
  bool walkable = forests.trees.cols % (forests.count * TreeStep::together) == 0;
  for (Index node = 0; node <= last; ++node) {
    const bool leaf = forests.nodes(1, node) == BoxStep::open;
    walkable = walkable && is_whole_in(forests.nodes(0, node), 0, inputs - 1) &&
               is_whole_in(forests.nodes(2, node), 0, leaf ? last : last - 1);
  }
  for (Index tree = 0; tree < forests.trees.cols; ++tree) {
    walkable = walkable && is_whole_in(forests.trees(0, tree), 0, last) &&
               is_whole_in(forests.trees(1, tree), 0, most_depth);
  }
  return walkable;
}

}  // namespace

double TreeGroup::row_flops() const {
  constexpr Index tree_flops = 400;
  return static_cast<double>(forests_.trees.cols * (tree_flops + 4 * size()));
}

std::shared_ptr<const NodeGroup> TreeGroup::bare() const {
  return std::make_shared<TreeGroup>(forests_, 1);
}

std::shared_ptr<const GroupMap> TreeGroup::on(Backend& backend) const {
  return std::make_shared<TreeMap>(backend, forests_, gain_);
}

bool TreeGroup::has_seen(Index forest, ConstMatrix rows, Index row) const {
  return std::fmod(rows(forests_.fold_input, row), static_cast<double>(forests_.count)) !=
         static_cast<double>(forest);
}

HostMatrix TreeGroup::features_of(Backend& cpu, Index forest, ConstMatrix rows) const {
  HostMatrix inputs = host_copy(rows);
  fill(cpu, inputs.view().row_range(forests_.fold_input, 1), static_cast<double>(forest));
  HostMatrix features(width(), rows.cols);
  on(cpu)->evaluate({cpu, inputs.view(), features.view(), {}}, {});
  return features;
}

StoredGroup TreeGroup::store() const {
  StoredGroup stored{std::string(kind),
                     {{"forests", static_cast<double>(forests_.count)},
                      {"fold_input", static_cast<double>(forests_.fold_input)},
                      {"limit", forests_.limit},
                      {"gain", gain_}}};
  stored.tensors.put("nodes", forests_.nodes);
  stored.tensors.put("values", forests_.values, Tensor::Type::float32);
  stored.tensors.put("trees", forests_.trees, Tensor::Type::int32);
  return stored;
}

std::shared_ptr<const NodeGroup> TreeGroup::restore(StoredGroup stored, Index inputs) {
  auto& settings = stored.settings;
  const Rule gains{least_node_gain, most_node_gain};
  require_consistent(is_whole_in(settings["forests"], 1, effect_hash::folds) &&
                         is_whole_in(settings["fold_input"], 0, inputs - 1) &&
                         gains.allows(settings["gain"]) && gains.allows(settings["limit"]),
                     "group of trees");
  const ConstArray nodes = stored.tensors.take("nodes", 3, Tensors::any);
  Forests forests{nodes,
                  stored.tensors.take("values", Tensors::any, nodes.cols),
                  stored.tensors.take("trees", 2, Tensors::any),
                  static_cast<Index>(settings["forests"]),
                  static_cast<Index>(settings["fold_input"]),
                  settings["limit"]};
  require_consistent(
      is_walkable(forests, inputs) && all_within(forests.values, -largest_value, largest_value),
      "group of trees");
  return std::make_shared<TreeGroup>(std::move(forests), settings["gain"]);
}

}  // namespace gprelm::detail
