#include "cpu/outputs.hpp"

namespace gprelm::detail::cpu {

void noise_head(int /*threads*/, const HeadBlock& /*block*/) {
  throw Error(Error::Code::device, "not built yet");
}
void write_outputs(int /*threads*/, const OutputBlock& /*block*/) {
  throw Error(Error::Code::device, "not built yet");
}

}  // namespace gprelm::detail::cpu
