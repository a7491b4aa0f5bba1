// A BLAS that is not our own copy looks after its threads and buffers itself.

#include "cpu/blas_library.hpp"

namespace gprelm::detail::blas {

std::string describe() { return "the BLAS named by GPRELM_BLAS_LIBRARIES"; }

Turn::Turn() = default;
Turn::~Turn() = default;

}  // namespace gprelm::detail::blas
