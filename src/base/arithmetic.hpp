#pragma once

#include <cfenv>

namespace gprelm::detail {

/// A thread's floating-point traps, rounding and flags. The library relies on NaN, infinities,
/// subnormal numbers and rounding to the nearest, but its host may trap the first two, and change
/// the others. `fegetenv` and `fesetenv` would add a third to the time of a small prediction.
class HostsArithmetic {
 public:
  /// Saves the host's, and sets the default, which any new thread inherits.
  void set_aside() {
    fegetmode(&mode_);
    flags_ = std::fetestexcept(FE_ALL_EXCEPT);
    fesetmode(FE_DFL_MODE);
  }

  void restore() const {
    if (const int ours = std::fetestexcept(FE_ALL_EXCEPT) & ~flags_) std::feclearexcept(ours);
    fesetmode(&mode_);
  }

 private:
  femode_t mode_{};
  int flags_ = 0;
};

}  // namespace gprelm::detail
