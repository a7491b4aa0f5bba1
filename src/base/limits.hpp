// The largest things that the library takes. Options, tables and model files are all held to these.
#pragma once

#include "gprelm/view.hpp"

namespace gprelm::detail {

inline constexpr Index most_nodes = Index{1} << 16;  ///< In one layer.
inline constexpr Index most_layers = 64;
/// Up to here no power of a row's norm, and no sigma that suits it, can overflow.
inline constexpr Index most_degree = 100;
inline constexpr Index most_inputs = Index{1} << 17;  ///< Counting each category as one.
/// Of one input, where categories are encoded by their effects, and so are not counted above.
inline constexpr Index most_categories = Index{1} << 24;
inline constexpr Index most_outputs = Index{1} << 13;  ///< Targets, or classes.
/// Counts of rows are exact in a double up to here.
inline constexpr Index most_rows = Index{1} << 53;
/// `rbf` and `polynomial` hold all their distinct rows. At this many, their matrix fills 512 GiB.
inline constexpr Index most_kernel_rows = Index{1} << 18;

}  // namespace gprelm::detail
