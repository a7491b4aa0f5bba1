// The steps of kernels between points and centres.
#pragma once

#include "backend/elements.hpp"

namespace gprelm::detail {

/// Takes rows to the points that a kernel compares.
struct PointStep {
  ConstMatrix inputs;
  ConstMatrix origin;   ///< One column.
  ConstMatrix stretch;  ///< One column.
  Matrix points;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return points.cols; }
  [[nodiscard]] Index item_values() const { return points.rows / 8 + 1; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    for (Index axis = 0; axis < points.rows; ++axis) {
      points(axis, row) = (inputs(axis, row) - origin(axis, 0)) * stretch(axis, 0);
    }
  }
};

/// The end of `pull_through_kernel`.
struct KernelSlopeStep {
  Kernel kernel;
  ConstMatrix points;
  ConstMatrix squares;
  ConstMatrix pulls;      ///< Already multiplied by the values of `Kernel::derivative`.
  ConstMatrix own_pulls;  ///< May be empty.
  double own_gain;        ///< A factor on those.
  Matrix slopes;          ///< They come as the centres times the pulls.

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return points.cols; }
  [[nodiscard]] Index item_values() const { return (points.rows + pulls.rows) / 8 + 1; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    double along_point = 0;
    if (kernel.degree == 0) {
      for (Index centre = 0; centre < pulls.rows; ++centre) along_point -= pulls(centre, row);
    } else if (!own_pulls.empty()) {
      along_point = 2 * own_gain * own_pulls(0, row) *
                    (kernel.degree == 1 ? 1 : kernel.derivative()(squares(0, row), 0));
    }
    for (Index axis = 0; axis < points.rows; ++axis) {
      slopes(axis, row) =
          kernel.derivative_gain() * (slopes(axis, row) + along_point * points(axis, row));
    }
  }
};

}  // namespace gprelm::detail
