// What can be done with the Gram factor of some rows: join it to another, and solve for any sigma.
#pragma once

#include <vector>

#include "backend/cpu.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// Of the rows in `both`, which has their features, `width` of them, above their outputs.
GramFactor factor_of_rows(Backend& backend, const Array& both, Index width);

/// A Gram factor in host memory, where `backend` can read it.
GramFactor borrow(Backend& backend, GramFactor gram_factor);
/// The other way.
GramFactor on_host(Backend& backend, GramFactor gram_factor);

/// The Gram factor of both sets of rows, triangular, by Householder QR. `a` may be empty.
GramFactor join(Backend& backend, const GramFactor& a, const GramFactor& b);

/// That of the same rows, and the same ridge, with their weights multiplied by `factor`. It is in
/// host memory, as the argument is, and shares nothing with it.
GramFactor reweighted(GramFactor gram_factor, double factor);

/// The primal posterior of a Gram factor whose `ridge` is the noise.
Posterior back_substitute(Backend& backend, const GramFactor& gram_factor);

/// By QR of [R c; sigma I 0], or by taking ridge off. Where rounding errors forbid taking so much
/// off, the result's noise is larger than the one asked for.
Posterior solve_factor(Backend& backend, const GramFactor& gram_factor, double noise);

/// An estimate of the largest eigenvalue of G + ridge I.
double largest_eigenvalue(Backend& backend, const GramFactor& gram_factor);

/// The singular value decomposition of a Gram factor, which gives the coefficients for every sigma.
class Spectrum {
 public:
  /// `gram_factor` is of so many rows, and has a square factor.
  Spectrum(Backend& backend, const GramFactor& gram_factor, Index rows);

  /// Noise 0 gives the pseudo-inverse (Eq. 2). `out` is in host memory.
  void coefficients(double noise, Matrix out) const;

  /// The pseudo-inverse takes singular values for 0 unless their squares pass this.
  [[nodiscard]] double negligible() const { return negligible_; }

 private:
  cpu::Svd svd_;
  HostMatrix projected_;  ///< On the right singular vectors.
  double ridge_;
  double negligible_;
};

}  // namespace gprelm::detail
