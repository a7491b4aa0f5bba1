#include "cuda/rounding.hpp"

namespace gprelm::detail::cuda {

void round_rows(cudaStream_t /*stream*/, Backend& /*backend*/, const RowsToRound& /*rows*/,
                WholeBlock /*out*/) {
  throw Error(Error::Code::device, "not built yet");
}
void scale_sums(cudaStream_t /*stream*/, WholeSums /*parts*/, ConstMatrix /*units*/,
                Matrix /*out*/) {
  throw Error(Error::Code::device, "not built yet");
}
void score_candidates(cudaStream_t /*stream*/, Backend& /*backend*/,
                      const CandidateScoring& /*scoring*/) {
  throw Error(Error::Code::device, "not built yet");
}

}  // namespace gprelm::detail::cuda
