#pragma once

#include "backend/matrix.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// The papers' layer for so many encoded inputs, as `RidgeGroup::nodes`, with Eq. 44 folded in.
/// `options` have been through `with_defaults`.
HostMatrix random_layer(const FitOptions& options, Index inputs);

}  // namespace gprelm::detail
