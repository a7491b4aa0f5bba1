// A sigma for each target, so that a noisy one does not harm a precise one.
#pragma once

#include "backend/job.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// Raises the noise of each target whose marginal likelihood gains by it. `posterior` has its Gram
/// factor, and the noise of the most precise target. `trace` bounds that of the Gram matrix.
///
/// Every noise needs a factor of its own, in the model and in each prediction's variance. So the
/// noises are few: each is 8 times the one before.
Posterior with_target_noises(Job& job, Posterior posterior, double observations, double trace);

}  // namespace gprelm::detail
