// Runs a check on each vector unit that this machine has.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>

#include "cpu/features.hpp"

namespace gprelm::test {

/// It steers the tests' own copy of the CPU back end, not the library's.
inline void on_each_vector_target(const std::function<void()>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    EXPECT_EQ(detail::cpu::vector_target(), hwy::TargetName(target));
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace gprelm::test
