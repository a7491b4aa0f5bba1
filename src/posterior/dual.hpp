// The dual solver, as in the paper: O(N^3) time and O(N^2) memory.
#pragma once

#include <vector>

#include "features/pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

class DualSystem {
 public:
  /// Throws first if the N x N matrix would not fit. `trace` bounds that matrix's.
  DualSystem(Job& job, const Network& network, Source& source, Index rows, double trace);

  /// Eq. 30, without `Posterior::factor`. Where the Cholesky factorisation fails, jitter is added:
  /// the result's noise is then larger than the one asked for.
  Posterior solve(double noise);

  /// Adds the factor for Eq. 15, and the Gram factor, to what `solve` returned.
  void complete(Posterior& posterior);

 private:
  /// Leaves the factor of C + noise I in `matrix_`, and returns the noise with any jitter.
  double factorise(double noise);

  Job& job_;
  double trace_;
  Array both_;
  ConstMatrix phi_;
  ConstMatrix targets_;
  Array matrix_;
  double factored_noise_ = 0;
};

}  // namespace gprelm::detail
