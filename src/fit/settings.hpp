// The one validator of a fit's options.
#pragma once

#include "base/method.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

void check_precision(Precision precision);

/// Checks `options`, and returns them with `layer` and `scale` set, and all that have a default
/// which does not depend on the rows.
FitOptions with_defaults(FitOptions options);

/// Whether a fit of this schema takes the logistic likelihood. Throws if it was asked for in vain.
bool takes_logistic(const FitOptions& options, const Schema& schema);

bool takes_sigma_for_each_target(const FitOptions& options, const Schema& schema);

/// Whether an exact process may compete for the layer.
bool allows_process(const FitOptions& options, const Schema& schema);

/// Whether the options leave no choice but the N x N matrix.
inline bool needs_dual(const FitOptions& options) {
  return options.solver == Solver::dual || needs_kernel_matrix(options);
}

}  // namespace gprelm::detail
