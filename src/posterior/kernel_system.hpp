// The solver for `rbf` and `polynomial`: O(N^3) time and O(N^2) memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "posterior/kernel_basis.hpp"

namespace gprelm::detail {

class KernelSystem {
 public:
  /// `targets` (M x N, scaled) and `weights` are in host memory. A system that will be solved
  /// `often` keeps the rows' products in a second N x N matrix, which then serves every kernel.
  KernelSystem(Job& job, std::shared_ptr<const KernelBasis> basis, ConstMatrix targets,
               std::span<const double> weights, bool often);

  /// Throws, with the bytes needed, if a system would not fit.
  static void require_room(Job& job, Index rows, Index width, Index outputs);

  /// Eq. 14. Where the Cholesky factorisation fails, the `relative_jitter` is raised until it
  /// succeeds. The result's factor lasts until the next call.
  Posterior solve(const Kernel& kernel, double noise, double relative_jitter = 0);

  /// The coefficients for each noise, side by side in `out`, from one eigendecomposition. Rounding
  /// spoils those of a noise below 2^-40 of the trace. False, with `out` unset, if the device
  /// cannot decompose a matrix of this order; `solve` may still succeed.
  [[nodiscard]] bool solve_path(const Kernel& kernel, std::span<const double> noises, Matrix out);

  /// Of W^1/2 K W^1/2, in rising order.
  std::vector<double> eigenvalues(const Kernel& kernel);

 private:
  void form(const Kernel& kernel);
  /// Leaves W^1/2 K W^1/2, and returns the row of the weights' square roots.
  Array form_weighted(const Kernel& kernel);

  Job& job_;
  std::shared_ptr<const KernelBasis> basis_;
  std::span<const double> weights_;
  Array targets_;  ///< N x M.
  Array inverse_weights_;
  Array matrix_;
  Array products_;
  bool too_large_for_path_ = false;
};

/// The last `count` entries of the diagonal of (factor * factor')^-1. They depend only on the
/// factor's last rows and columns, so they cost count^3 / 3 flops.
std::vector<double> inverse_diagonal(Backend& backend, ConstMatrix factor, Index count);

}  // namespace gprelm::detail
