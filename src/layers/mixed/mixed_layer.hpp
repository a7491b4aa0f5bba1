// A grown layer with up to three kinds of node. It sees only the survey's sample, so its cost stops
// growing with N.
#pragma once

#include <optional>
#include <vector>

#include "layers/grow/grow.hpp"
#include "layers/mixed/priors.hpp"

namespace gprelm::detail {

struct MixingOptions {
  GrowthOptions growth;  ///< Its `nodes` counts all kinds.
  std::vector<NodeKind> kinds;
  bool logistic = false;
};

struct MixedLayer {
  /// The ridge nodes alone. They are the layer unless there is a `weighed` one.
  Growth ridges{};
  std::optional<WeighedLayer> weighed{};
  bool selected = false;  ///< Whether anything was chosen for how well it fits the shaping rows.
};

/// The survey must have held rows out. The network comes with its inputs, and is left with those
/// that the layer takes.
MixedLayer grow_mixed(Job& job, const Survey& survey, const MixingOptions& options,
                      Network& network);

/// A group of ridge nodes as a proposal. `exponent` is `Growth::exponent`, if they were grown.
GroupProposal propose_ridges(const ShapingRows& shaping, std::shared_ptr<const NodeGroup> group,
                             std::optional<int> exponent, bool logistic);

}  // namespace gprelm::detail
