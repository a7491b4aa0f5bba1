#include "cuda/outputs.hpp"

namespace gprelm::detail::cuda {

void noise_head(cudaStream_t /*stream*/, const HeadBlock& /*block*/) {
  throw Error(Error::Code::device, "not built yet");
}
void write_outputs(cudaStream_t /*stream*/, const OutputBlock& /*block*/) {
  throw Error(Error::Code::device, "not built yet");
}

}  // namespace gprelm::detail::cuda
