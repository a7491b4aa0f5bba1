#pragma once

#include <cstdint>

#include "data/sample.hpp"
#include "features/pass.hpp"
#include "layers/grow/geometry.hpp"
#include "posterior/noise.hpp"

namespace gprelm::detail {

/// The correlation network of `nodes`, which must outlive it, for rows that are encoded already.
Network encoded_network(ConstMatrix nodes, Index outputs);

/// The outputs that a layer is grown for.
struct GrownOutputs {
  Index count = 0;
  bool apart = false;  ///< Whether they are targets that may each have their own noise.

  /// What each one's squared errors count for, given a fit of them.
  [[nodiscard]] Vector weights(const Posterior& posterior) const;
};

/// Fits all the outputs of `rows`, at the noise that is most likely for the first of them, which
/// `outputs` describes. The search starts at `exponent`.
NoiseChoice fit_sample(Job& job, const Sample& rows, GrownOutputs outputs, const HostMatrix& nodes,
                       int exponent, bool fast);

/// Where growth starts.
struct FirstNodes {
  HostMatrix nodes;
  Metric metric;
  double steepness = 1;
  int exponent = 0;
};

/// Random nodes, under a metric learnt from the gradients of some small fits. The marginal
/// likelihood picks their steepness. None is selected, so they do not overfit small, noisy tables.
FirstNodes first_nodes(Job& job, const Sample& rows, const InputCovariance& covariance, Index count,
                       bool apart, std::uint64_t seed);

}  // namespace gprelm::detail
