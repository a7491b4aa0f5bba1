// Leverages in O(L) time. A row's leverage is the squared length of R^-1 phi, where R is the
// posterior's factor. On a few random directions Q, that vector keeps its squared length to a known
// relative error, whatever the row (Johnson and Lindenstrauss). So the *sketch* R^-T Q takes the
// factor's place.
//
// A posterior's leading eigenvectors would not do: among the training rows R^-1 phi spreads evenly
// over all the directions that they determine, and a novel row lies along the others.
#pragma once

#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The number of directions. An estimate's relative deviation is about sqrt(2 / this).
inline constexpr Index sketch_rank = 96;

/// Up to this many features, the solve with the factor costs about as little.
inline constexpr Index widest_unsketched = 256;

/// Of a primal posterior in host memory. The directions are fixed, so a model, its export and its
/// ONNX graph (python/gprelm/_onnx) have the same estimates on every device.
Posterior sketch_of(const Posterior& posterior);

/// The fraction of its leverage that a row's estimate passes 19 times in 20, or a little more
/// often.
double least_likely_fraction(const Posterior& sketch);

}  // namespace gprelm::detail
