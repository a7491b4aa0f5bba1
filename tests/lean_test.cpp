// What the CUDA back end costs besides its arithmetic, as the test double counts it.

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "backend/module.hpp"
#include "backend/parallel.hpp"
#include "support/on_double.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using namespace detail;

std::unique_ptr<Backend> open_backend() { return cuda_module().open(0, 2); }

Array identity_on(Backend& gpu, Index order) {
  Array a = zeros(gpu, order, order);
  gpu.shift(1, 0, a.diagonal());
  return a;
}

class Lean : public OnDouble {
 protected:
  static constexpr Index mebibyte = Index{1} << 20;
  static long held() { return cuda_double::count("device_bytes"); }
};

/// Work that is not waited for must still happen in order. These run on a real card too.
class Queueing : public WithGpu {};

TEST_F(Lean, ASecondPredictionMakesNothingNewOn_cuda) {
  const Table table = friedman(2000);
  const Model model = fit(table.rows(), random_layer(30, 0.1, {.device = "cpu"}));
  const auto work = [&] { predict(model, table.x, {.compute = on_gpu}); };
  EXPECT_EQ(counts_of(work).handles, 2);
  const cuda_double::Counts second = counts_of(work);
  EXPECT_GT(second.launches, 0);
  EXPECT_EQ(second.handles, 0);
  EXPECT_EQ(second.allocations, 0);
  EXPECT_EQ(second.pinned_allocations, 0);
}

/// A default fit, from a cold start. It must also agree with the CPU's.
void expect_lean_fit(const Table& table) {
  std::optional<Model> model;
  const cuda_double::Counts counts =
      counts_of([&] { model = fit(table.rows(), {.compute = on_gpu}); });
  EXPECT_EQ(model->info().precision, "fast");
  EXPECT_LE(counts.allocations, 100);
  EXPECT_LE(counts.waits, 200);
  const HostMatrix x = table.first(1000).x;
  const Prediction got = predict(*model, x, {.compute = on_cpu});
  const Prediction expected =
      predict(fit(table.rows(), {.compute = on_cpu}), x, {.compute = on_cpu});
  const double difference = std::max(largest_difference(got.mean, expected.mean),
                                     largest_difference(got.upper, expected.upper));
  EXPECT_LE(difference, 1e-6);
  testing::Test::RecordProperty("hidden", static_cast<int>(model->info().hidden));
  testing::Test::RecordProperty("allocations", static_cast<int>(counts.allocations));
  testing::Test::RecordProperty("waits", static_cast<int>(counts.waits));
  testing::Test::RecordProperty("launches", static_cast<int>(counts.launches));
  testing::Test::RecordProperty("difference", testing::PrintToString(difference));
}

/// They are slow on the test double, so they have a suite of their own.
class LeanFits : public OnDouble {
 protected:
  void SetUp() override {
    OnDouble::SetUp();
    // An H100's, so that the blocks are as long as there.
    if (!IsSkipped() && !HasFatalFailure()) set_attribute(0, multiprocessors, 132);
  }
};

TEST_F(LeanFits, ThirtyTwoThousandRowsOfEightInputsOn_cuda) {
  expect_lean_fit(friedman(32000, 1, 1, 8));
}

TEST_F(LeanFits, ALayerThatGrowsToItsLimitOn_cuda) {
  if (std::getenv("GPRELM_LARGE_TESTS") == nullptr) GTEST_SKIP() << "GPRELM_LARGE_TESTS is not set";
  // The height of the end of a chain of eight links.
  expect_lean_fit(make_table(32000, 8, 1, [](const double* x, Random& random) {
    double angle = 0;
    double height = 0;
    for (int link = 0; link < 8; ++link) height += std::sin(angle += 4 * x[link]);
    return height + 0.05 * random.normal();
  }));
}

TEST_F(Lean, OnlyResultsAreWaitedForOn_cuda) {
  const auto gpu = open_backend();
  const HostMatrix table = uniform(20, 20, 1);
  const std::vector<Term> terms(20);
  const Array a = identity_on(*gpu, 20);
  const auto queued = [&] {
    for (int round = 0; round < 50; ++round) {
      const Array b = clone(*gpu, borrow(*gpu, table.view()));
      gpu->encode(table.table(), upload<Term>(*gpu, terms).get(), {}, b);
      gpu->queue_cholesky(a);
      gpu->cholesky_solve(a, b);
      gpu->qr(b);
    }
  };
  EXPECT_EQ(counts_of(queued).waits, 0);
  EXPECT_EQ(counts_of([&] { EXPECT_TRUE(gpu->cholesky(a)); }).waits, 1);
  EXPECT_EQ(counts_of([&] { gpu->eigendecompose(a, true); }).waits, 1);
  EXPECT_EQ(counts_of([&] { download(*gpu, a); }).waits, 1);
}

TEST_F(Queueing, AQueuedCholeskyShowsItsFailureOn_cuda) {
  const auto gpu = open_backend();
  const Array a = identity_on(*gpu, 9);
  gpu->shift(2, 0, a.block(8, 7, 1, 1));
  gpu->queue_cholesky(a);
  EXPECT_LE(std::ranges::min(download(*gpu, a.diagonal()).values), 0);
}

/// Several times round the ring, from one buffer that is overwritten at once.
TEST_F(Queueing, UploadsAndStagedTablesShareTheRingOn_cuda) {
  const auto gpu = open_backend();
  const auto term = upload<Term>(*gpu, std::vector<Term>(1));
  constexpr Index length = 70001;
  constexpr Index rounds = 48;
  const Array all = make_array(*gpu, 1, length * rounds);
  HostMatrix part(1, length);
  for (Index round = 0; round < rounds; ++round) {
    std::iota(part.values.begin(), part.values.end(), static_cast<double>(round * length));
    const Matrix to = all.col_range(round * length, length);
    if (round % 16 < 9) {
      gpu->upload(part.values.data(), to.data, length * bytes_per_value);
    } else {
      gpu->encode(part.table(), term.get(), {}, to);
    }
  }
  Values expected(length * rounds);
  std::iota(expected.begin(), expected.end(), 0.0);
  EXPECT_TRUE(download(*gpu, all).values == expected);
  std::ranges::reverse(expected);
  gpu->upload(expected.data(), all.data, all.size() * bytes_per_value);  // In two parts.
  EXPECT_TRUE(download(*gpu, all).values == expected);
}

/// The double ends the process if two loans overlap.
TEST_F(Lean, PiecesAreSplitAndJoinedAgainOn_cuda) {
  const auto gpu = open_backend();
  Random random(1, Random::Purpose::folds, 0);
  const auto churn = [&] {
    std::vector<std::shared_ptr<void>> loans(30);
    for (int step = 0; step < 1000; ++step)
      loans[random.below(30)] = gpu->allocate(random.below(99999));
    loans.clear();
    static_cast<void>(gpu->allocate(32 * mebibyte));
    gpu->synchronize();
  };
  EXPECT_EQ(counts_of(churn).allocations, 0);
}

TEST_F(Lean, ThePoolCountsAsFreeAndGivesWayOn_cuda) {
  set_memory(0, 200 * mebibyte);
  const auto gpu = open_backend();
  static_cast<void>(gpu->allocate(120 * mebibyte));
  EXPECT_GE(held(), 120 * mebibyte);
  EXPECT_EQ(gpu->free_memory(), 200 * mebibyte);
  const auto most = gpu->allocate(199 * mebibyte);
  EXPECT_EQ(gpu->free_memory(), mebibyte);
  const auto rest = gpu->allocate(mebibyte);
  expect_error(Error::Code::memory, "out of memory", [&] { static_cast<void>(gpu->allocate(1)); });
}

TEST_F(Lean, ThePoolKeepsWithinAJobsLimitOn_cuda) {
  const Table table = friedman(3000);
  fit(table.first(100).rows(), random_layer(10, 0.1, on_gpu));
  ASSERT_EQ(held(), 32 * mebibyte);
  FitOptions options = random_layer(100, 0.1, {.device = "cuda", .memory = 4 * mebibyte});
  long most = 0;
  options.progress = [&](const Progress& /*progress*/) {
    most = std::max(most, held());
    return true;
  };
  fit(table.rows(), options);
  EXPECT_GT(most, 0);
  EXPECT_LE(most, 4 * mebibyte);
}

TEST_F(Lean, WithThePoolOffEachPieceIsAnAllocationOn_cuda) {
  setenv("GPRELM_CUDA_POOL", "off", 1);
  const auto gpu = open_backend();
  unsetenv("GPRELM_CUDA_POOL");
  const long before = held();
  auto piece = gpu->allocate(1000);
  EXPECT_EQ(held(), before + 1000);
  piece.reset();
  EXPECT_EQ(held(), before);
}

TEST_F(Lean, AnIdlePoolKeepsLittleOn_cuda) {
  auto gpu = open_backend();
  auto survivor = gpu->allocate(260 * mebibyte);
  static_cast<void>(gpu->allocate(270 * mebibyte));
  gpu.reset();
  EXPECT_EQ(held(), (260 + 32) * mebibyte);
  survivor.reset();
  EXPECT_EQ(held(), 32 * mebibyte);
}

TEST_F(Lean, TheEigensolversWorkspaceIsFreeAfterTheCallOn_cuda) {
  const auto gpu = open_backend();
  const Array a = identity_on(*gpu, 300);
  const Index free = gpu->free_memory();
  gpu->eigendecompose(a, false);
  EXPECT_EQ(gpu->free_memory(), free);
}

TEST_F(Queueing, MemoryPassesFromJobToJobOn_cuda) {
  auto maker = open_backend();
  const auto reader = open_backend();
  Array a = zeros(*maker, 1, 5);
  maker.reset();
  reader->shift(3, 1, a);
  const Array b = clone(*reader, a);
  a = {};  // Its memory is lent again before the copy has run.
  const auto other = open_backend();
  const Array c = zeros(*other, 1, 5);
  EXPECT_EQ(download(*other, c).values, Values(5, 0));
  EXPECT_EQ(download(*reader, b).values, Values(5, 3));
}

TEST_F(Queueing, ThreadsShareAGpuAndAModelOn_cuda) {
  const Table table = friedman(80);
  const FitOptions options{
      .method = Method::rbf, .hidden = 6, .sigma = 0.1, .compute = on_gpu, .lambda2 = 1};
  const Model shared = fit(table.rows(), options);
  const Values expected = predict_paper(fit(table.rows(), options), table.x, on_gpu).upper;
  run_workers(6, [&](int worker) {
    for (int round = 0; round < 3; ++round) {
      const Model model = worker % 2 == 0 ? shared : fit(table.rows(), options);
      EXPECT_EQ(predict_paper(model, table.x, on_gpu).upper, expected);
    }
  });
}

TEST_F(Lean, AProgramMayResetTheGpuBetweenCallsOn_cuda) {
  const Table table = friedman(100);
  const auto means = [&] {
    return fit(table.rows(), random_layer(9, 0.1, on_gpu)).predict(table.x.table());
  };
  const Values before = means();
  control<int>("cudaDeviceReset");
  EXPECT_EQ(means(), before);
}

}  // namespace
}  // namespace gprelm::test
