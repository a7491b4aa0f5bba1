// The one validator of a fit's options.
#pragma once

#include "gprelm/options.hpp"

namespace gprelm::detail {

inline constexpr Index most_nodes = Index{1} << 16;
inline constexpr Index most_layers = 64;
/// Up to here no power of a row's norm, and no sigma that suits it, can overflow.
inline constexpr Index most_degree = 100;
inline constexpr Index most_inputs = Index{1} << 17;   ///< Counting each category as one.
inline constexpr Index most_outputs = Index{1} << 13;  ///< Targets, or classes.

void check_precision(Precision precision);

/// Checks `options`, and returns them with `layer` and `scale` set, and all that have a default
/// which does not depend on the rows.
FitOptions with_defaults(FitOptions options);

/// Checks the caller's schema against the shape of `rows`, and names what has no name.
Schema complete_schema(Schema schema, const Rows& rows);

}  // namespace gprelm::detail
