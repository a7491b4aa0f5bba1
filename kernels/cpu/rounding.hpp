// The float32 kernels of fast precision. backend/float32.hpp defines their arithmetic, which they
// follow to the bit wherever the vector unit has a fused multiply-add.
#pragma once

#include "backend/cpu.hpp"
#include "backend/float32.hpp"
#include "cpu/whole_syrk.hpp"

namespace gprelm::detail::cpu {

void round_rows(int threads, const RowsToRound& rows, WholeBlock out);
void score_candidates(int threads, const CandidateScoring& scoring);

}  // namespace gprelm::detail::cpu
