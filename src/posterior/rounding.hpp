// How fast precision rounds a network's features, and how many bits the noise allows.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backend/float32.hpp"
#include "features/pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// A feature is rounded to its centre plus a whole number of steps, and `bits` decide how many
/// steps make its reach. A model keeps this, so that rows which come later are rounded alike.
struct Rounding {
  /// A column for each node and then each output: its centre, then its reach.
  HostMatrix spans;
  /// The features are rounded after weighting, with the steps that suit a row of this weight.
  double weight = 1;
  /// The mean square of what float32 itself did to the features of some rows.
  double float32_variance = 0;
  int bits = 16;
  /// Whether all the features are computed in float64 and then rounded, each within the bound that
  /// its group gives. Otherwise float32 computes and rounds the nodes' features in one step.
  bool from_float64 = false;

  /// The mean square of a weighted feature's error: what each row adds to `Rounded::ridge`.
  /// `nodes` is how many of the spans are the features'.
  [[nodiscard]] double row_ridge(Index nodes) const;
  /// A row must keep five bits, or its errors would follow its values instead of averaging out. So
  /// this is the least square root of a row's weight, relative to `weight`, that is rounded.
  [[nodiscard]] double least_sqrt_weight() const { return 32.0 / (1 << bits); }
  /// Whether `measure_rounding` could have given this. Other values might overflow float32.
  [[nodiscard]] bool usable(Index nodes) const;
};

/// Fewer bits than 12 save a GPU two products of three. More than 12, and then more than 14, cost
/// the CPU time. The widths between them would save nothing.
inline constexpr std::array<int, 4> bit_choices{8, 12, 14, 16};

/// Only a last layer that is one group of ridge nodes is computed in float32.
inline bool rounds_from_float64(const Network& network) { return network.last().groups.size() > 1; }

/// How many features are rounded. Float32 leaves out the constant one.
inline Index rounded_features(const Network& network) {
  return rounds_from_float64(network) ? network.width() : network.nodes();
}

/// A rounding from float64, for rows of at most this weight. The outputs' spans are left 0.
Rounding bounded_rounding(const Network& network, double weight);

/// Takes the spans from the first of `rows`, which are in host memory and in no particular order.
/// The CPU does this whichever device fits, so all devices round alike.
Rounding measure_rounding(Job& job, const Network& network, const Rows& rows);

/// Nodes, one to a column with its bias last, as a `Float32Layer` in a back end's memory.
class Float32Nodes {
 public:
  Float32Nodes(Backend& backend, ConstMatrix nodes);
  [[nodiscard]] const Float32Layer& layer() const { return layer_; }

 private:
  std::shared_ptr<const float> memory_;
  Float32Layer layer_;
};

/// Judges what rounding does to one fit. docs/precision.md gives the bounds.
struct RoundingBound {
  /// Rounding is harmless if it moves the predictions by less than this fraction of their error.
  static constexpr double harmless_movement = 0.02;

  double rows = 0;
  double distinct_rows = 0;
  /// Rows whose inputs nearly agree are rounded alike, so only these average the errors out.
  double distinct_inputs = 0;
  double trace = 0;
  Index nodes = 0;
  bool automatic_sigma = true;

  /// Before a fit: the fewest bits, no fewer than `least`, that should be harmless at this noise.
  /// As far as the bits reach, that still holds once `parts` such fits have been merged.
  [[nodiscard]] std::optional<int> choose_bits(Rounding rounding, double noise, int least,
                                               double parts = 1) const;

  /// After it: whether a bound on the predictions' movement, in the root mean square, is harmless
  /// for every output, and the variances can be trusted. `excess_leverage` is the mean by which a
  /// new row's leverage passes 1, as it does in the gaps of a long tail.
  [[nodiscard]] bool harmless(Backend& backend, const Posterior& posterior,
                              double excess_leverage) const;

 private:
  [[nodiscard]] double mean_leverage() const;
  [[nodiscard]] double most_ridge_for_variances(double noise) const;
};

}  // namespace gprelm::detail
