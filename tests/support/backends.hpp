// Runs a test on every back end.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "backend/array.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::test {

using detail::HostMatrix;

inline const Compute on_cpu{.device = "cpu"};
inline const Compute on_gpu{.device = "cuda"};

/// Skips the calling test unless there is a GPU, or fails it under GPRELM_REQUIRE_GPU=1. Call it
/// from `SetUp`.
void need_gpu();

/// Whether the "GPU" is the test double.
bool on_double();

/// The parameter is a device's name.
class EveryBackend : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;

  static Compute compute() { return {.device = GetParam(), .threads = 2}; }
  /// Opened on first use.
  detail::Backend& backend();

 private:
  std::unique_ptr<detail::Backend> backend_;
};

/// For tests that compare the GPU with the CPU.
class WithGpu : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }
};

#define ON_EVERY_BACKEND(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& test) { return std::string(test.param); })

/// Expects `call` to throw an `Error` of this code whose message holds `words`.
void expect_error(Error::Code code, const std::string& words, const std::function<void()>& call);

}  // namespace gprelm::test
