#pragma once

#include <span>

#include "layers/grow/first_nodes.hpp"

namespace gprelm::detail {

/// Draws nodes that might lower the error, placed where it is large. There are five families:
/// dense, one input, three inputs, between two rows, and mutants of the layer's own nodes.
class Candidates {
 public:
  /// `rows` are the encoded shaping rows, whose first `outputs` outputs are the targets.
  Candidates(const Sample& rows, Index outputs, const InputCovariance& covariance,
             const FirstNodes& first);

  /// Candidate number `number`, which decides its family. `errors` are the rows' squared errors.
  [[nodiscard]] Vector draw(Random& random, Index number, std::span<const double> errors,
                            const HostMatrix& layer) const;

 private:
  [[nodiscard]] Vector sparse(Random& random, int inputs) const;
  [[nodiscard]] Vector between(Random& random, Index anchor) const;
  [[nodiscard]] Vector mutant(Random& random, std::span<const double> parent) const;

  const Sample& rows_;
  Index outputs_;
  const InputCovariance& covariance_;
  const FirstNodes& first_;
  HostMatrix stretched_;  ///< The rows under the metric, unless that is diagonal.
};

}  // namespace gprelm::detail
