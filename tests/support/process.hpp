// A Gaussian process on a hidden layer, as the papers write it: plain loops in long double that
// share nothing with the library. Nothing is scaled.
#pragma once

#include <functional>
#include <vector>

#include "support/tables.hpp"

namespace gprelm::test {

using Wide = long double;
using Vector = std::vector<Wide>;
using Vectors = std::vector<Vector>;
using Covariance = std::function<Wide(const Vector& u, const Vector& v)>;

Wide dot(const Vector& u, const Vector& v);
Covariance rbf_covariance(double lambda2);
Covariance polynomial_covariance(int degree);

Vectors columns_of(const HostMatrix& matrix);
/// Each of `nodes` is some weights, then a bias.
Vectors sigmoid_layer(const Vectors& rows, const Vectors& nodes);

/// The layers of `multilayer`, from the same random numbers as the library's.
std::vector<Vectors> autoencoder_layers(Vectors rows, const std::vector<Index>& sizes,
                                        std::uint64_t seed);

class Process {
 public:
  /// `hidden` has the hidden outputs of the table's rows.
  Process(Covariance covariance, Vectors hidden, const Table& table, double sigma);

  /// Eq. 14 and 15, each N x M.
  [[nodiscard]] Prediction predict(const Vectors& hidden) const;
  /// Of the first target, with the amplitude at its best and weights of 1.
  [[nodiscard]] double evidence() const;

 private:
  Covariance covariance_;
  Vectors hidden_;
  Vectors factor_;
  Vectors whitened_;  ///< One for each target.
};

/// The eigenvalues of a symmetric matrix, by Jacobi rotations, in falling order.
Vector eigenvalues(Vectors matrix);

}  // namespace gprelm::test
