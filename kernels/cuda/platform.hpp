// What differs between a card and the test double, besides the launches.
#pragma once

#include <cuda_runtime.h>

#include "gprelm/view.hpp"

namespace gprelm::detail::cuda {

/// The lowest compute capability that the kernels were built for: 75 for sm_75.
int oldest_architecture();

/// The pool passes each piece through these. On a card the memory is the piece itself; the test
/// double gives guarded memory instead.
void* begin_loan(void* piece, Index bytes, cudaStream_t stream);
void end_loan(void* memory, cudaStream_t stream);

}  // namespace gprelm::detail::cuda
