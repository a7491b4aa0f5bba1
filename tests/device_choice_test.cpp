// Which GPU a job takes, and that it leaves the others alone.

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "backend/expected_time.hpp"
#include "backend/module.hpp"
#include "support/on_double.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using detail::Workload;

class SeveralGpus : public OnDouble {
 protected:
  void SetUp() override {
    OnDouble::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) set_gpus(3);
  }

  static void fit_and_predict_on(const std::string& device) {
    const Table table = friedman(60);
    const Compute compute{.device = device};
    const Model model =
        fit(table.rows(),
            {.method = Method::rbf, .hidden = 4, .sigma = 0.1, .compute = compute, .lambda2 = 1});
    EXPECT_EQ(model.info().device, device);
    predict(model, table.x, {.compute = compute});
  }
};

TEST_F(SeveralGpus, ListingThemLeavesNoContextOn_cuda) {
  set_attribute(1, major, 7);
  set_attribute(2, compute_mode, 2);
  set_memory(0, 12345);
  const std::vector<Device> all = devices();
  EXPECT_EQ(contexts(), 0);
  ASSERT_EQ(all.size(), 4);
  EXPECT_TRUE(all[1].available);
  EXPECT_EQ(all[1].memory, 12345);
  EXPECT_FALSE(all[2].available);
  EXPECT_NE(all[2].description.find("sm_70"), std::string::npos);
  EXPECT_FALSE(all[3].available);
  EXPECT_NE(all[3].description.find("Prohibited"), std::string::npos);
}

TEST_F(SeveralGpus, AJobTouchesOnlyItsOwnOn_cuda) {
  fit_and_predict_on("cuda:2");
  devices();
  EXPECT_EQ(contexts(), 0b100);
  int unset = 0;
  void* context = &unset;
  control<int>("cuCtxGetCurrent", &context);
  EXPECT_EQ(context, nullptr);
}

TEST_F(SeveralGpus, TheCallersDeviceStaysCurrentOn_cuda) {
  control<int>("cudaSetDevice", 1);
  fit_and_predict_on("cuda:2");
  fit_and_predict_on("cuda:1");
  set_busy(0);
  expect_error(Error::Code::device, "busy", [] { fit_and_predict_on("cuda:0"); });
  int device = -1;
  control<int>("cudaGetDevice", &device);
  EXPECT_EQ(device, 1);
  EXPECT_EQ(contexts(), 0b110);
}

TEST_F(SeveralGpus, RowsMustBeOnTheGpuThatTheyNameOrManagedOn_cuda) {
  const Table table = friedman(50);
  const auto gpu = detail::cuda_module().open(1, 1);
  const detail::ConstArray on_one = borrow(*gpu, table.x.view());
  gpu->synchronize();
  const Model model = fit(table.rows(), random_layer(5, 0.1));
  const Values expected = model.predict(table.x.table());
  const auto view = [](const double* data, int device) {
    return View::row_major(data, 50, 5, device);
  };
  EXPECT_LE(largest_difference(model.predict(view(on_one.data, 1)), expected), 1e-9);
  expect_error(Error::Code::data, "not in that GPU's memory",
               [&] { static_cast<void>(model.predict(view(on_one.data, 2))); });

  double* managed = nullptr;
  control<int>("cudaMallocManaged", &managed, table.x.values.size() * sizeof(double), 1U);
  std::ranges::copy(table.x.values, managed);
  EXPECT_LE(largest_difference(model.predict(view(managed, 2)), expected), 1e-9);
}

class Choice : public SeveralGpus {
 protected:
  void make_card(int gpu, int architecture, int count, int megahertz, int ratio) {
    set_attribute(gpu, major, architecture / 10);
    set_attribute(gpu, minor, architecture % 10);
    set_attribute(gpu, multiprocessors, count);
    set_attribute(gpu, kilohertz, 1000 * megahertz);
    set_attribute(gpu, float64_ratio, ratio);
  }
  void make_rtx_4090(int gpu) { make_card(gpu, 89, 128, 2520, 64); }
  void make_h100(int gpu) { make_card(gpu, 90, 132, 1980, 2); }

  static bool wins(int gpu, const Workload& workload) {
    return seconds_on_gpu(workload, detail::cuda_module().cards().at(gpu)) <
           seconds_on_cpu(workload, 16);
  }

  /// Begins a float64 fit that would take 16 threads some seconds, and returns the GPUs started.
  static long gpus_started_by_a_large_fit() {
    const Table table = friedman(24000);
    FitOptions options = random_layer(20, 1, {.threads = 16});
    options.solver = Solver::dual;
    options.progress = [](const Progress& /*progress*/) { return false; };
    expect_error(Error::Code::cancelled, "", [&] { fit(table.rows(), options); });
    return contexts();
  }

  /// A fit that one thread is expected to take longer over than a warm GPU.
  static Info modest_fit() {
    FitOptions options = random_layer(20, 1, {.threads = 1});
    options.solver = Solver::dual;
    return fit(friedman(1500).rows(), options).info();
  }
  /// The same for a cold GPU.
  static Info longer_fit() {
    FitOptions options = random_layer(20, 1, {.threads = 1});
    options.solver = Solver::dual;
    return fit(friedman(4800).rows(), options).info();
  }

  static void expect_cpu_because(const Info& info, const std::string& words) {
    EXPECT_EQ(info.device, "cpu");
    ASSERT_EQ(info.warnings.size(), 1);
    EXPECT_NE(info.warnings[0].find(words), std::string::npos) << info.warnings[0];
  }
};

TEST_F(Choice, AConsumerCardWinsOnlyInFastPrecisionOn_cuda) {
  make_rtx_4090(0);
  make_h100(1);
  const std::vector<detail::Card> cards = detail::cuda_module().cards();
  // NVIDIA's published peaks.
  EXPECT_NEAR(cards[0].float64_rate, 1.29e12, 1e10);
  EXPECT_NEAR(cards[0].int8_rate, 661e12, 1e12);
  EXPECT_NEAR(cards[1].float64_rate, 67e12, 1e12);

  // 10^7 rows of 16 inputs, and 1,024 nodes.
  const Workload float64{.float64_flops = 1e13, .host_bytes = 1.4e9};
  EXPECT_FALSE(wins(0, float64));
  EXPECT_TRUE(wins(0, {.whole_flops = 1e13, .host_bytes = 1.4e9}));
  EXPECT_TRUE(wins(1, float64));
  EXPECT_FALSE(wins(1, {.float64_flops = 1e13, .host_bytes = 1e12}));
  EXPECT_FALSE(wins(1, {.float64_flops = 1e11}));
  EXPECT_EQ(contexts(), 0);
}

TEST_F(Choice, AutoTakesTheFastestCardThatStartsOn_cuda) {
  for (const int gpu : {0, 1, 2}) make_rtx_4090(gpu);
  EXPECT_EQ(gpus_started_by_a_large_fit(), 0);
  make_card(1, 80, 108, 1410, 2);
  make_h100(2);
  EXPECT_EQ(gpus_started_by_a_large_fit(), 0b100);
  reset_gpus();
  set_busy(2);
  EXPECT_EQ(gpus_started_by_a_large_fit(), 0b010);
}

TEST_F(Choice, AWarmCardTakesSmallerJobsOn_cuda) {
  EXPECT_EQ(modest_fit().device, "cpu");
  EXPECT_EQ(contexts(), 0);
  fit_and_predict_on("cuda:1");
  EXPECT_EQ(modest_fit().device, "cuda:1");
  EXPECT_EQ(fit(friedman(500).rows(), random_layer(20, 1)).info().device, "cpu");
}

TEST_F(Choice, ACardThatIsFullPassesTheJobOnOn_cuda) {
  set_gpus(2);
  fit_and_predict_on("cuda:0");
  fit_and_predict_on("cuda:1");
  set_memory(0, 1L << 20);
  set_attribute(0, kilohertz, 2'500'000);
  const auto ballast = detail::cuda_module().open(0, 1)->allocate(28L << 20);
  const Info info = modest_fit();
  EXPECT_EQ(info.device, "cuda:1");
  EXPECT_EQ(info.warnings, std::vector<std::string>());
}

TEST_F(Choice, FallingBackToTheCpuSaysWhyOn_cuda) {
  set_gpus(1);
  set_memory(0, 1L << 24);
  expect_cpu_because(longer_fit(), "the CPU took over from the GPU");
  reset_gpus();
  set_busy(0);
  expect_cpu_because(longer_fit(), "cuda:0: cudaSetDevice failed on the GPU: CUDA-capable");
  set_gpus(0);
  expect_cpu_because(longer_fit(), "no CUDA-capable device");
  EXPECT_EQ(modest_fit().warnings, std::vector<std::string>());
}

TEST(ColdStart, ASmallJobDoesNotLoadTheModuleOn_cuda) {
  const auto small_job = [] {
    const Table table = friedman(500);
    predict(fit(table.rows(), {.compute = {.threads = 1}}), table.x);
    std::ostringstream libraries;
    libraries << std::ifstream("/proc/self/maps").rdbuf();
    const bool lean = libraries.str().find("libgprelm.so") != std::string::npos &&
                      libraries.str().find("libgprelm_cuda") == std::string::npos;
    std::_Exit(lean ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, not a copy of this one.
  EXPECT_EXIT(small_job(), testing::ExitedWithCode(0), "");
}

TEST_F(Choice, AKernelMatrixSaysWhyItTookTheCpuOn_cuda) {
  set_gpus(1);
  set_busy(0);
  const Table table = friedman(4000);
  const Model model = fit(table.first(50).rows(), random_layer(2400, 1, {.device = "cpu"}));
  Values matrix(std::size_t{4000} * 4000);
  const auto warnings =
      model.kernel_matrix(table.x.table(), table.x.table(), matrix, host, {.threads = 1});
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_NE(warnings[0].find("cannot use the GPU cuda:0"), std::string::npos);
}

TEST_F(Choice, ATuringCardThatIsNeitherAnRtxNorAT4HasNoTensorCoresOn_cuda) {
  make_card(0, 75, 24, 1500, 32);
  EXPECT_EQ(detail::cuda_module().cards().front().int8_rate, 24 * 1.5e9 * 512);
}

}  // namespace
}  // namespace gprelm::test
