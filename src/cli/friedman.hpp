#pragma once

#include <cmath>
#include <numbers>
#include <span>

#include "base/random.hpp"

namespace gprelm::cli {

/// The inputs that matter in Friedman's first problem.
inline constexpr Index friedman_inputs = 5;

/// Draws the inputs `x`, and returns their target with unit normal noise. If `x` has fewer than
/// five, the others are held at 1/2.
inline double draw_friedman(detail::Random& random, std::span<double> x) {
  for (double& value : x) value = random.uniform();
  const auto at = [&](std::size_t input) { return input < x.size() ? x[input] : 0.5; };
  return 10 * std::sin(std::numbers::pi * at(0) * at(1)) + 20 * (at(2) - 0.5) * (at(2) - 0.5) +
         10 * at(3) + 5 * at(4) + random.normal();
}

}  // namespace gprelm::cli
