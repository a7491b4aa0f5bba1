// Each function registers some benchmarks, with their numbers of rows divided by `shrink`.
#pragma once

#include "gprelm/view.hpp"

namespace gprelm::bench {

/// precision/: `fast` beside `float64`.
void add_precisions(Index shrink);

/// default/: fits with no option set, beside the CPU's.
void add_default_fits(Index shrink);

/// small/: calls whose time is mostly overhead, beside the CPU's.
void add_small_calls(Index shrink);

/// cold_start/: a whole run of the command line, which has to start the GPU.
void add_cold_starts(Index shrink);

/// primal/, stream/, primal_variants/, dual/, rbf/ and predict/. The largest dual fit takes nearly
/// all of the GPU's `free_bytes`.
void add_papers_layer(Index shrink, Index free_bytes);

}  // namespace gprelm::bench
