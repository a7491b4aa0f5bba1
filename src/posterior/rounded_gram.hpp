// The Gram matrix in fast precision.
#pragma once

#include <string_view>

#include "posterior/primal.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

/// The exact Gram matrix of the rows' rounded features, in one pass. Nothing is clipped: a row that
/// lies beyond a span, or whose weight is far from `Rounding::weight`, is added in float64.
Gram rounded_gram(Job& job, const Network& network, const Rounding& rounding, Source& source,
                  Index rows, std::string_view stage = {});

}  // namespace gprelm::detail
