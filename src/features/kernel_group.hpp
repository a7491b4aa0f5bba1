// Nodes that are a kernel about each of some centres, whitened (Nystroem's method). Their prior is
// the part of a Gaussian process that the centres span. The group also reports the *missed
// variance*, k(x, x) - |phi|^2, which predictions add. With a centre on every training row, the
// model is therefore the exact process.
//
// A network has at most one such group, as the last of its last layer. It either stands beside
// other nodes, or, for `rbf` and `polynomial` with centres, is a layer by itself after the hidden
// one.
#pragma once

#include <cmath>
#include <memory>
#include <string_view>

#include "features/kernel_algebra.hpp"
#include "features/network.hpp"

namespace gprelm::detail {

class KernelGroup final : public NodeGroup {
 public:
  static constexpr std::string_view kind = "kernel";
  static constexpr double most_gain = 1e40;
  /// Standing nodes are computed, so a small file must not be able to ask for a vast number.
  static constexpr Index most_standing_nodes = 4096;

  /// The process, which does not depend on the centres. Its arrays are in host memory.
  struct Prior {
    Kernel kernel;
    double gain = 1;  ///< The covariance is the kernel times the square of this.
    /// A row's point is (input - origin) * stretch, for the inputs from `first_input` on.
    Index first_input = 0;
    ConstArray origin{};
    ConstArray stretch{};
    /// About how many of its settings the rows decided. See `widening_of`.
    double fitted_settings = 0;
    /// No smaller noise may be chosen for a row of average weight.
    double least_noise = 0;
    /// Only for an exact process: the first fit's centres, and how many nodes stand in for them
    /// once the rows are too many to keep. See fit/process_nodes.hpp.
    ConstArray first_centres{};
    Index standing_nodes = 0;

    /// `inputs` are what the layer takes in, in host memory.
    [[nodiscard]] ConstArray points_of(ConstMatrix inputs) const;
  };

  /// The centres are points. Their kernel matrix's diagonal is raised by the fraction `jitter`, or
  /// more if it must be.
  KernelGroup(Backend& cpu, Prior prior, ConstArray centres, double jitter);
  static std::shared_ptr<const NodeGroup> restore(StoredGroup stored, Index inputs);

  [[nodiscard]] const Prior& prior() const { return prior_; }
  /// The features are `Prior::gain` times the inverse of this lower triangle times the kernel
  /// values.
  [[nodiscard]] const ConstArray& whitener() const { return whitener_; }

  /// The same nodes with only the first `count` whitened, and their part taken out of the others.
  /// That is cheaper, and the corner of `whitener` past them finishes the job.
  [[nodiscard]] std::shared_ptr<const NodeGroup> partly_whitened(Index count) const;

  /// Of rows with this memo, which may have other groups' above it.
  [[nodiscard]] Points points_in(ConstMatrix memo) const;

  [[nodiscard]] NodeKind node_kind() const override { return NodeKind::local; }
  [[nodiscard]] Index size() const override { return centres_.cols; }
  [[nodiscard]] Index width() const override { return size(); }
  /// Room for `differentiate`, then the row's point, its squared norm, and its missed variance.
  [[nodiscard]] Index memo_height() const override { return size() + 2 * centres_.rows + 2; }
  [[nodiscard]] double row_trace() const override { return prior_.gain * prior_.gain; }
  [[nodiscard]] double reach(Index /*feature*/) const override { return prior_.gain; }
  [[nodiscard]] double row_flops() const override;
  [[nodiscard]] std::shared_ptr<const NodeGroup> bare() const override;
  [[nodiscard]] std::shared_ptr<const GroupMap> on(Backend& backend) const override;
  [[nodiscard]] StoredGroup store() const override;

 private:
  class Map;
  KernelGroup(Prior prior, ConstArray centres, ConstArray whitener);

  Prior prior_;
  ConstArray centres_;  ///< A point to a column.
  ConstArray centre_squares_;
  ConstArray whitener_;
  Index whitened_;  ///< How many of the nodes, from the first.
};

/// Null if the network has none.
const KernelGroup* kernel_group(const Network& network);

/// Whether that group is a layer by itself.
bool has_centres(const Network& network);

/// Whether it stands beside other nodes instead, as the default fit's exact process.
inline bool has_process(const Network& network) {
  return kernel_group(network) != nullptr && !has_centres(network);
}

/// The network without a layer of centres, so that it ends in the hidden one.
Network up_to_hidden_layer(Network network);

/// Settings that were fitted to the rows make those look more predictable than new rows will be.
/// This is about a new row's error over a leave-one-out one. It is 1 without a kernel group.
double optimism_of(const Network& network, double observations);

/// The factor on variances that makes up for that. It is the square of the optimism, and one power
/// more for the uncertainty of the kernel scale, which the coverage in bench/surrogates.py calls
/// for.
inline double widening_of(const Network& network, double observations) {
  return std::pow(optimism_of(network, observations), 3);
}

/// The network with `group` in place of its kernel group.
Network with_kernel_group(Network network, std::shared_ptr<const NodeGroup> group);

}  // namespace gprelm::detail
