// The float32 kernels of fast precision. They queue work on `stream`, and allocate from `backend`.
#pragma once

#include <cuda_runtime.h>

#include "backend/backend.hpp"

namespace gprelm::detail::cuda {

void round_rows(cudaStream_t stream, Backend& backend, const RowsToRound& rows, WholeBlock out);
void scale_sums(cudaStream_t stream, WholeSums parts, ConstMatrix units, Matrix out);
void score_candidates(cudaStream_t stream, Backend& backend, const CandidateScoring& scoring);

}  // namespace gprelm::detail::cuda
