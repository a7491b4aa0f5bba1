// The bare cuBLAS and cuSOLVER calls that a fit cannot do without.
#pragma once

#include <string>
#include <vector>

#include "harness.hpp"
#include "operations.hpp"

namespace gprelm::bench {

/// Three ways to add up H'H for an H of `rows` x `cols`, from a chunk that is on the GPU already:
/// "syrk", "gemm" and "batched".
std::vector<Rival> gram_floors(Index rows, Index cols);

/// "potrf": cusolverDnXpotrf of order `n`. It holds its matrix only while it runs.
Rival cholesky_floor(Index n);

/// "upload": so many bytes from pinned host memory, at the rate of a copy of up to 256 MiB.
Rival upload_floor(Index bytes);

Rates gpu_rates();

/// The versions of cuBLAS and cuSOLVER that are loaded.
std::string library_versions();

}  // namespace gprelm::bench
