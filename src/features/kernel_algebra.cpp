#include "features/kernel_algebra.hpp"

#include "backend/array.hpp"
#include "backend/steps.hpp"

namespace gprelm::detail {

void self_kernel(Backend& lane, const Kernel& kernel, ConstMatrix squares, Matrix out) {
  if (kernel.degree == 0) return fill(lane, out, 1);
  lane.kernel(kernel, squares, squares, squares, Part::whole, out);
}

void kernel_matrix(Backend& backend, Kernel kernel, ConstMatrix products, ConstMatrix squares,
                   Part part, Matrix out) {
  // Beside a diagonal of 1, smaller values change nothing, and their products would be subnormal.
  if (kernel.degree == 0) kernel.limit = 100;
  backend.kernel(kernel, products, squares, squares, part, out);
  self_kernel(backend, kernel, squares, out.diagonal());
}

void kernel_values(Backend& lane, const Kernel& kernel, const Points& centres, const Points& points,
                   Matrix out) {
  lane.gemm(1, Op::transposed, centres.values, Op::plain, points.values, 0, out);
  lane.kernel(kernel, out, centres.squares, points.squares, Part::whole, out);
}

void pull_through_kernel(Backend& lane, const Kernel& kernel, const Points& centres,
                         const Points& points, const KernelPulls& pulls, Matrix spare, Matrix out) {
  if (kernel.degree != 1) {
    kernel_values(lane, kernel.derivative(), centres, points, spare);
    lane.multiply(spare, pulls.at_centres);
  }
  lane.gemm(1, Op::plain, centres.values, Op::plain, pulls.at_centres, 0, out);
  lane.apply({KernelSlopeStep{kernel, points.values, points.squares, pulls.at_centres, pulls.own,
                              pulls.own_gain, out}});
}

}  // namespace gprelm::detail
