// How much each group of nodes may contribute: the variances of their priors.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "layers/mixed/proposals.hpp"

namespace gprelm::detail {

/// A group that a layer might have.
struct GroupProposal {
  GroupMaker make;
  /// The noise's variance over the prior's is 2 to this power, at a gain of 1. The search starts
  /// here.
  double exponent = 0;
  bool tuned = true;
  bool optional = false;  ///< Whether it is left out unless it helps.
};

struct PriorSetting {
  bool logistic = false;
  bool fast = false;  ///< Whether Gram matrices may take fast precision.
  /// For a logistic likelihood: probabilities at the shaping rows from some other fit, if there is
  /// one.
  ConstMatrix probabilities{};
};

struct WeighedLayer {
  HiddenLayer layer{};
  double noise = 0;  ///< For rows of weight 1.
  double loss = 0;   ///< Of the held-out rows. It only serves to compare two layers.
  HostMatrix
      mode{};  ///< For a logistic likelihood, that of the shaping rows: a column for each class.
  /// For a Gaussian one: whether the shaping rows' fit subtracts the forests from its other nodes.
  bool subtracts_forests = false;
};

/// Nodes that were chosen for some rows fit those too well for the marginal likelihood to judge
/// them. So each group's variance is walked to where the held-out rows are predicted best. Only a
/// logistic likelihood may have no such rows, and then takes its marginal likelihood after all.
///
/// The first group is of ridge nodes, which have no gain. So it is its variance that sets the
/// noise.
WeighedLayer weigh_groups(Job& job, const ShapingRows& shaping,
                          std::span<const GroupProposal> groups, const PriorSetting& setting);

}  // namespace gprelm::detail
