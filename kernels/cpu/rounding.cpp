#include "cpu/rounding.hpp"

namespace gprelm::detail::cpu {

void round_rows(int /*threads*/, const RowsToRound& /*rows*/, WholeBlock /*out*/) {
  throw Error(Error::Code::device, "not built yet");
}
void whole_syrk(int /*threads*/, WholeBlock /*a*/, WholeSums /*sums*/) {
  throw Error(Error::Code::device, "not built yet");
}
void score_candidates(int /*threads*/, const CandidateScoring& /*scoring*/) {
  throw Error(Error::Code::device, "not built yet");
}

}  // namespace gprelm::detail::cpu
