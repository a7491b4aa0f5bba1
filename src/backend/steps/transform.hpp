// From a transformed target back to its own units. See `FitOptions::transform`.
#pragma once

#include <cmath>

#include "backend/elements.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// The exponential of this is about `largest_value`.
inline constexpr double largest_logarithm = 230;

GPRELM_ANYWHERE inline double untransformed(Transform transform, double value) {
  if (transform == Transform::none) return value;
  const double bounded = clip(value, -HUGE_VAL, largest_logarithm);
  return transform == Transform::log ? std::exp(bounded) : std::expm1(bounded);
}

/// The derivative of that.
GPRELM_ANYWHERE inline double untransformed_slope(Transform transform, double value) {
  return transform == Transform::none ? 1 : untransformed(Transform::log, value);
}

/// The root mean square distance from `untransformed(value)` of a target whose transform is normal
/// about `value`, with this deviation.
GPRELM_ANYWHERE inline double untransformed_deviation(Transform transform, double value,
                                                      double deviation) {
  if (transform == Transform::none) return deviation;
  const double variance = clip(deviation * deviation, 0, 100);
  return untransformed_slope(transform, value) *
         std::sqrt(std::expm1(2 * variance) - 2 * std::expm1(variance / 2));
}

/// Replaces each value v by `untransformed` of offset + scale * v, or by that function's slope.
struct UntransformStep {
  Matrix values;
  Transform transform;
  double offset;
  double scale;
  bool slope;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return values.cols; }
  [[nodiscard]] Index item_values() const { return values.rows; }

  GPRELM_ANYWHERE void operator()(Index col) const {
    for (Index at = 0; at < values.rows; ++at) {
      const double value = offset + scale * values(at, col);
      values(at, col) =
          slope ? untransformed_slope(transform, value) : untransformed(transform, value);
    }
  }
};

}  // namespace gprelm::detail
