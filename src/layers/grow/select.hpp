#pragma once

#include <cstdint>

#include "layers/grow/candidates.hpp"

namespace gprelm::detail {

/// Chooses the nodes to add. A candidate c would lower the regularised error by
/// |c' r|^2 / (c' (I - S) c + noise), r being the residuals and S the fit's hat matrix. That
/// quadratic form would cost O(NL) for each candidate. Instead the rows get a few outputs of random
/// signs, the *probes*: what the layer cannot fit of those tells what it cannot fit of c, in O(N).
class Selector {
 public:
  /// `rows` are the encoded shaping rows. `fast` is for the precision.
  Selector(Job& job, const Sample& rows, const InputCovariance& covariance, const FirstNodes& first,
           bool apart, std::uint64_t seed, bool fast);

  /// Fits `nodes` to the rows and to new probes. The posterior's first outputs are the rows' own.
  NoiseChoice fit(const HostMatrix& nodes, int exponent);

  /// Adds the best `count` of a pool of candidates, given what `fit` returned for `nodes`.
  void extend(HostMatrix& nodes, const Posterior& posterior, Index count);

 private:
  /// Each candidate's products with `sides`, one to a row.
  Array float64_products(const HostMatrix& pool, const HostMatrix& sides);
  Array float32_products(const HostMatrix& pool, const HostMatrix& sides);

  Job& job_;
  Index outputs_;
  bool apart_;   ///< See `GrownOutputs`.
  Sample rows_;  ///< With the probes as further outputs.
  Candidates candidates_;
  std::uint64_t seed_;
  bool fast_;
  Random probes_;
  std::uint32_t drawn_ = 0;
};

}  // namespace gprelm::detail
