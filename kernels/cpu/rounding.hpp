// The operations of `Backend` for fast precision.
#pragma once

#include "backend/rounding.hpp"

namespace gprelm::detail::cpu {

void round_rows(int threads, const RowsToRound& rows, WholeBlock out);
void whole_syrk(int threads, WholeBlock a, WholeSums sums);
void score_candidates(int threads, const CandidateScoring& scoring);

}  // namespace gprelm::detail::cpu
