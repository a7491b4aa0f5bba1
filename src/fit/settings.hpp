// The one validator of a fit's options.
#pragma once

#include "base/method.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

void check_precision(Precision precision);

/// Checks `options`, and returns them with `layer` and `scale` set, and all that have a default
/// which does not depend on the rows.
FitOptions with_defaults(FitOptions options);

/// Whether the options leave no choice but the N x N matrix.
inline bool needs_dual(const FitOptions& options) {
  return options.solver == Solver::dual || uses_kernel(options.method);
}

}  // namespace gprelm::detail
