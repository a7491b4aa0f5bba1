// Directions in the space of the encoded inputs, and the nodes made from them.
#pragma once

#include <span>
#include <vector>

#include "backend/job.hpp"
#include "base/random.hpp"

namespace gprelm::detail {

using Vector = std::vector<double>;

/// Over the length of `a`.
double dot(std::span<const double> a, std::span<const double> b);

/// A symmetric map that stretches the directions that matter to the target.
class Metric {
 public:
  /// The identity.
  explicit Metric(Index inputs);
  /// From a fit's gradients at some rows (inputs x rows).
  Metric(Job& job, const HostMatrix& gradients);

  [[nodiscard]] Vector operator()(std::span<const double> direction) const;
  /// Each input's stretch, if that is all that the metric does. Otherwise it is empty.
  [[nodiscard]] std::span<const double> diagonal() const {
    return matrix_.cols == 0 ? diagonal_ : std::span<const double>();
  }
  /// A normal direction, stretched.
  [[nodiscard]] Vector draw(Random& random) const;
  /// The input at this quantile of the inputs, each counted by its relevance.
  [[nodiscard]] Index input_at(double quantile) const;

 private:
  void set_relevance(const Vector& relevance);

  Vector diagonal_;  ///< Used where `matrix_` is empty.
  HostMatrix matrix_;
  Vector cumulative_;
};

/// Knows how the rows are spread. A node's *steepness* is the deviation of its pre-activation.
class InputCovariance {
 public:
  InputCovariance(Job& job, const HostMatrix& rows);

  /// `weights` may be a whole node; its bias is not read.
  [[nodiscard]] double steepness(std::span<const double> weights) const;
  /// The node along `direction`, of this steepness, whose midpoint lies on `anchor`.
  [[nodiscard]] Vector node(Vector direction, double steepness,
                            std::span<const double> anchor) const;

 private:
  HostMatrix factor_;  ///< factor * factor' is about the rows' covariance.
};

/// Adds a column.
void append(HostMatrix& nodes, std::span<const double> node);

}  // namespace gprelm::detail
