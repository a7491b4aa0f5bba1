// What kernels do with points, which are the columns of a matrix. `squares` are their squared
// norms.
#pragma once

#include "backend/backend.hpp"

namespace gprelm::detail {

struct Points {
  ConstMatrix values;
  ConstMatrix squares;  ///< One row.
};

/// The kernel between each point and itself.
void self_kernel(Backend& lane, const Kernel& kernel, ConstMatrix squares, Matrix out);

/// The square kernel matrix of some points, or its lower triangle, from their `products`.
void kernel_matrix(Backend& backend, Kernel kernel, ConstMatrix products, ConstMatrix squares,
                   Part part, Matrix out);

/// The kernel between each centre and each point. The centres' squares must be dense.
void kernel_values(Backend& lane, const Kernel& kernel, const Points& centres, const Points& points,
                   Matrix out);

/// The derivatives of some function with respect to a kernel's values.
struct KernelPulls {
  Matrix at_centres;  ///< Laid out as by `kernel_values`.
  /// Empty, or `own_gain` times this is the derivative with respect to `self_kernel`.
  ConstMatrix own{};
  double own_gain = 1;
};

/// The chain rule: sets `out` to the function's derivatives with respect to the points. It destroys
/// `pulls.at_centres`, and `spare`, which has the same shape.
void pull_through_kernel(Backend& lane, const Kernel& kernel, const Points& centres,
                         const Points& points, const KernelPulls& pulls, Matrix spare, Matrix out);

}  // namespace gprelm::detail
