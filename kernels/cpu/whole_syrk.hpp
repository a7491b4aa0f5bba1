// The exact Gram matrix of 16-bit whole numbers.
#pragma once

#include "backend/rounding.hpp"

namespace gprelm::detail::cpu {

/// Whether the vector unit in use multiplies pairs and adds them to a sum in one instruction.
bool has_vnni();

/// `Backend::whole_syrk`. Tests turn `vnni` off, to reach the code for processors without it.
void whole_syrk(int threads, WholeBlock a, WholeSums sums, bool vnni = has_vnni());

}  // namespace gprelm::detail::cpu
