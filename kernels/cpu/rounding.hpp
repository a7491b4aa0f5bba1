// The float32 kernels of fast precision. backend/float32.hpp defines their arithmetic, which they
// follow to the bit wherever the vector unit has a fused multiply-add.
#pragma once

#include "backend/float32.hpp"
#include "cpu/whole_syrk.hpp"

namespace gprelm::detail::cpu {

void round_rows(int threads, const RowsToRound& rows, WholeBlock out);
void score_candidates(int threads, const CandidateScoring& scoring);

/// The features that `round_rows` would round, on the calling thread. `out` has `padded(nodes)`
/// rows. A row whose `Float32Centring::gain` is 0 gets zeros.
void float32_features(const Float32Layer& layer, bool correlates, ConstMatrix inputs,
                      MatrixOf<float> out);

}  // namespace gprelm::detail::cpu
