// The steps of the logistic likelihood.
#pragma once

#include <cmath>

#include "backend/elements.hpp"
#include "backend/outputs.hpp"

namespace gprelm::detail {

/// The one curvature that stands for all the classes in a row's log loss: the mean eigenvalue of
/// its Hessian in the logits, apart from the zero. For two classes it is exact. `squares` is the
/// sum of the probabilities' squares.
GPRELM_ANYWHERE inline double shared_curvature(double squares, Index classes) {
  return clip(1 - squares, 0, 1) / static_cast<double>(classes > 1 ? classes - 1 : 1);
}

/// The log loss of some rows, and its derivatives.
struct LogLossStep {
  /// The logits, which become the weighted loss's derivatives with respect to them. Two classes
  /// have a single value z, for the logits -z / sqrt(2) and z / sqrt(2).
  Matrix logits;
  Index classes;
  /// Each row's class code times the square root of its weight, and then that root.
  ConstMatrix labels;
  Matrix losses;  ///< Each row's weighted loss is added to its entry.
  /// Unless this is empty: the square root of each row's weight times its `shared_curvature`.
  Matrix sqrt_curvatures;

  /// A row that is far from every boundary still tells where the data lie, which novelty needs.
  static constexpr double least_curvature = 0x1p-8;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return logits.cols; }
  [[nodiscard]] Index item_values() const { return 4 * classes; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    const double root = labels(1, row);
    const auto label = root > 0 ? static_cast<Index>(std::rint(labels(0, row) / root)) : 0;
    double pair[2] = {-sqrt_half * logits(0, row), sqrt_half * logits(0, row)};  // NOLINT(*-arrays)
    double* values = classes == 2 ? pair : &logits(0, row);
    // A source that changed between passes could give any code.
    const Index own = label >= 0 && label < classes ? label : 0;
    const double own_logit = values[own];
    losses(0, row) += root * root * (softmax_of(1, values, classes) - own_logit);
    double squares = 0;
    for (Index at = 0; at < classes; ++at) {
      squares += values[at] * values[at];
      values[at] = root * root * (values[at] - (at == own ? 1 : 0));
    }
    if (classes == 2) logits(0, row) = sqrt_half * (pair[1] - pair[0]);
    if (!sqrt_curvatures.empty()) sqrt_curvatures(0, row) = root * sqrt_curvature(squares, classes);
  }

  /// It has only five bits, so that devices whose logits differ by rounding errors weigh alike.
  GPRELM_ANYWHERE static double sqrt_curvature(double squares, Index classes) {
    const double floor = least_curvature * shared_curvature(0, classes);
    int exponent = 0;
    const double digits =
        std::frexp(std::sqrt(shared_curvature(squares, classes) + floor), &exponent);
    return std::ldexp(std::floor(32 * digits + 0.4817), exponent - 5);
  }
};

/// Replaces each row's logits by its probabilities or, if `spreads`, by their `probability_spread`.
struct SoftmaxStep {
  Matrix values;
  double inverse_temperature;
  bool spreads;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return values.cols; }
  [[nodiscard]] Index item_values() const { return 4 * values.rows; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    double* own = &values(0, row);
    softmax_of(inverse_temperature, own, values.rows);
    if (!spreads) return;
    const double squares = sum_of_squared(own, values.rows);
    for (Index at = 0; at < values.rows; ++at) {
      own[at] = inverse_temperature * probability_spread(own[at], squares);
    }
  }
};

}  // namespace gprelm::detail
