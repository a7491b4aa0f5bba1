// The benchmarks on the CPU. `shrink` divides every number of rows.
#pragma once

#include "gprelm/options.hpp"

namespace gprelm::bench {

inline constexpr int threads = 2;
inline const Compute on_cpu{.device = "cpu", .threads = threads};

/// primal/, grown/, dual/, rbf/ and grid/.
void add_fits(Index shrink);
/// predict/ and one_row/.
void add_predictions(Index shrink);
/// matrix/rbf/N/L and matrix/correlation/N/L.
void add_matrices(Index shrink);

}  // namespace gprelm::bench
