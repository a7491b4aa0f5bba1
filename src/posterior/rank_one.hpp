// A primal posterior takes one more row in O(L^2) time, by Givens rotations of its factor.
#pragma once

#include <span>

#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The posterior, with its Gram factor, after its rows have been multiplied by `forget` and some
/// more have come. All is in host memory. Each column of `both` has a row's features above its
/// outputs, times the root of its weight.
///
/// Keeping the noise as it was would take a new factorisation, so that is multiplied by `forget`
/// too. The Gram factor's `ridge` says so, and the next full solve restores it.
Posterior with_more_rows(const Posterior& posterior, double forget, ConstMatrix both,
                         std::span<const double> weights);

}  // namespace gprelm::detail
