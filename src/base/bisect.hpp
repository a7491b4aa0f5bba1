#pragma once

namespace gprelm::detail {

/// Where an increasing function crosses 0, or the end of [low, high] that is nearest to doing so.
template <class Function>
double bisect(double low, double high, int steps, const Function& function) {
  for (int step = 0; step < steps; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) > 0 ? high : low) = middle;
  }
  return low;
}

}  // namespace gprelm::detail
