// The small form of an export's largest tensors: the posterior's factors, and the forests.
#pragma once

#include "data/tensors.hpp"
#include "model/file/stored.hpp"

namespace gprelm::detail {

/// Forests lose nothing. Leverages get relative errors of about half of `precision`.
void pack(const stored::Description& description, double precision, Tensors& tensors);

/// Gives back tensors of the ordinary names and shapes, which are still to be checked.
void unpack(const stored::Description& description, Tensors& tensors);

}  // namespace gprelm::detail
