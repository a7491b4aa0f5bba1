// Highway is all in its headers but for these two functions, by which a kernel is picked. With them
// here, libgprelm.so needs no libhwy.so on x86-64. A wheel could not carry conda-forge's, which
// needs a later libgcc than manylinux_2_28 or Rocky 9 has.

#include "cpu/vector_units.hpp"

#include <hwy/targets.h>

#ifdef __x86_64__
std::int64_t hwy::SupportedTargets() { return gprelm::detail::cpu::x86_targets(); }

hwy::ChosenTarget& hwy::GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}
#endif
