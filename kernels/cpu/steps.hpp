#pragma once

#include "backend/steps.hpp"

namespace gprelm::detail::cpu {

/// As `Backend::apply`.
void apply(int threads, const Step& step);

}  // namespace gprelm::detail::cpu
