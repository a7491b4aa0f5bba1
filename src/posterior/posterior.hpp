#pragma once

#include <vector>

#include "backend/array.hpp"

namespace gprelm::detail {

/// The Gaussian-process posterior for one noise variance. With G = Phi' W Phi, a feature vector's
/// *leverage* is phi' (G + noise I)^-1 phi, and Eq. 15's variance is `noise` times that.
struct Posterior {
  double noise = 0;         ///< sigma^2, with any jitter.
  ConstArray coefficients;  ///< (L + 1) x M: the mean is coefficients' * phi (Eq. 30).

  /// Primal: the Cholesky factor of G + noise I. Dual: a matrix F for which Eq. 15's variance is
  /// |phi|^2 - |F phi|^2.
  ConstArray factor;
  bool dual = false;

  /// For each output, noise * y' (C + noise W^-1)^-1 y: the squared error plus the prior's penalty.
  std::vector<double> misfit;
  double log_determinant = 0;  ///< Of I + G / noise.

  /// The same posterior with its arrays in host memory, or on `backend`.
  [[nodiscard]] Posterior on_host(Backend& backend) const;
  [[nodiscard]] Posterior on(Backend& backend) const;

  /// Minus twice the log marginal likelihood of each of the first `outputs` outputs, on average
  /// and up to a constant, with their common amplitude at its best.
  [[nodiscard]] double cost(double observations, Index outputs) const;
};

/// Fills in `misfit` and `log_determinant`. `factor` is triangular with factor * factor' equal to
/// the Gram matrix plus noise I, in either form.
void set_evidence(Backend& backend, ConstMatrix factor, std::vector<double> misfit,
                  const std::vector<double>& target_squares, Posterior& posterior);

/// The squared norms of the columns.
std::vector<double> squares_of(Backend& backend, ConstMatrix matrix);

/// A Gram matrix of trace T carries rounding errors near 2^-52 T. They spoil a solve unless
/// noise >= 2^lowest_plain_level T.
inline constexpr int lowest_plain_level = -32;

}  // namespace gprelm::detail
