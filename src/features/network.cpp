#include "features/network.hpp"

#include <utility>

#include "base/limits.hpp"
#include "data/encoding.hpp"
#include "features/kernel_group.hpp"
#include "features/node_kinds.hpp"
#include "features/ridge_group.hpp"

namespace gprelm::detail {

Index HiddenLayer::size(NodeKind kind) const {
  Index total = 0;
  for (const auto& group : groups) total += group->node_kind() == kind ? group->size() : 0;
  return total;
}

double Network::row_flops() const {
  double flops = 0;
  for (const HiddenLayer& layer : layers) flops += layer.row_flops();
  return flops;
}

Network Network::with_targets(std::vector<Term> others) const {
  return {columns, inputs, layers, std::move(others), effects};
}

Network Network::for_new_rows() const {
  Network result = with_targets({});
  result.effects.cross_fitted = false;
  return result;
}

Network Network::encoded() const {
  return {std::ssize(inputs), identity_terms(std::ssize(inputs)), layers,
          identity_terms(outputs())};
}

Network Network::bare() const {
  Network result = *this;
  for (auto& group : result.layers.back().groups) group = group->bare();
  return result;
}

StoredLayers store_layers(const std::vector<HiddenLayer>& layers) {
  StoredLayers stored;
  for (const HiddenLayer& layer : layers) {
    stored.emplace_back();
    for (const auto& group : layer.groups) stored.back().push_back(group->store());
  }
  return stored;
}

std::vector<HiddenLayer> restore_layers(StoredLayers stored, Index inputs) {
  require_consistent(!stored.empty() && std::ssize(stored) <= most_layers && !stored.back().empty(),
                     "list of layers");
  // For the places of these two kinds, see `leading_ridges` and `KernelGroup`.
  const bool centres = stored.size() == 2 && stored.front().size() == 1 &&
                       stored.back().front().kind == KernelGroup::kind;
  require_consistent((centres ? stored.front() : stored.back()).front().kind == RidgeGroup::kind,
                     "list of layers");
  const StoredGroup* last = &stored.back().back();
  std::vector<HiddenLayer> layers;
  for (std::vector<StoredGroup>& groups : stored) {
    HiddenLayer& layer = layers.emplace_back();
    for (StoredGroup& group : groups) {
      require_consistent(group.kind != KernelGroup::kind || &group == last, "list of layers");
      layer.groups.push_back(restore_group(std::move(group), inputs));
    }
    require_consistent(layer.size() > 0 && layer.size() <= most_nodes, "number of nodes");
    inputs = layer.width();
  }
  return layers;
}

}  // namespace gprelm::detail
