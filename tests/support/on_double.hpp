// For tests that need the CUDA test double's controls; see cuda_double/device.hpp.
#pragma once

#include "cuda_double/controls.hpp"
#include "support/backends.hpp"

namespace gprelm::test {

using cuda_double::control;
using cuda_double::counts_of;

/// The test starts as a new process would, with no context on any GPU. Whatever it changes in the
/// double is put back afterwards.
class OnDouble : public WithGpu {
 protected:
  void SetUp() override {
    WithGpu::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!on_double()) GTEST_SKIP() << "needs the test double";
    reset_gpus();
    later([] {
      control("cuda_double_fail_allocation", -1L);
      control("cuda_double_fail_launch", -1L);
      control("cuda_double_refuse_int8", 0);
    });
  }

  void TearDown() override {
    if (undo_.empty()) return;
    reset_gpus();
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  }

  /// Bit g is set if GPU g has a context.
  static long contexts() { return control<long>("cuda_double_contexts"); }

  static void reset_gpus() {
    for (int gpu = 0; contexts() != 0; ++gpu) {
      if ((contexts() >> gpu & 1) == 0) continue;
      control<int>("cudaSetDevice", gpu);
      control<int>("cudaDeviceReset");
    }
    control<int>("cuCtxSetCurrent", static_cast<void*>(nullptr));
  }

  void set_gpus(int count) { set<int>("cuda_double_set_gpus", count); }
  void set_memory(int gpu, long bytes) { set<long>("cuda_double_set_gpu_memory", bytes, gpu); }
  void set_eigensolver_limit(long order) { set<long>("cuda_double_set_eigensolver_limit", order); }
  void set_busy(int gpu) {
    control("cuda_double_set_busy", gpu, 1);
    later([=] { control("cuda_double_set_busy", gpu, 0); });
  }

  /// The numbers are those of `cudaDeviceAttr`, whose header the tests do without.
  enum Attribute {
    kilohertz = 13,
    multiprocessors = 16,
    compute_mode = 20,
    major = 75,
    minor = 76,
    float64_ratio = 87
  };
  void set_attribute(int gpu, Attribute which, int value) {
    set<int>("cuda_double_set_attribute", value, gpu, static_cast<int>(which));
  }

 private:
  void later(std::function<void()> step) { undo_.push_back(std::move(step)); }

  /// For a control that takes the value last, and returns the old one.
  template <class Value, class... Where>
  void set(const char* name, Value value, Where... where) {
    const auto before = control<Value>(name, where..., value);
    later([=] { control<Value>(name, where..., before); });
  }

  std::vector<std::function<void()>> undo_;
};

}  // namespace gprelm::test
