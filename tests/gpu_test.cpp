// The GPU beside the CPU, and what happens when it fails.

#include <cmath>

#include "support/on_double.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

class Agreement : public WithGpu {
 protected:
  static void check(const Table& table, FitOptions options, double tolerance) {
    options.compute = on_cpu;
    const Model cpu = fit(table.rows(), options);
    options.compute = on_gpu;
    const Model gpu = fit(table.rows(), options);
    EXPECT_EQ(gpu.info().device, "cuda:0");
    EXPECT_EQ(gpu.info().hidden, cpu.info().hidden);
    const HostMatrix x = uniform(table.x.rows, 600, 99);
    const Interval interval = cpu.schema().classifies() ? Interval::paper : Interval::calibrated;
    const Prediction expected = predict(cpu, x, {.interval = interval, .compute = on_cpu});
    const Prediction got = predict(gpu, x, {.interval = interval, .compute = on_gpu});
    EXPECT_LE(largest_difference(got.mean, expected.mean), tolerance);
    EXPECT_LE(largest_difference(got.lower, expected.lower), tolerance);
    EXPECT_LE(largest_difference(got.upper, expected.upper), tolerance);
    EXPECT_EQ(got.novel, expected.novel);
    RecordProperty("difference",
                   testing::PrintToString(largest_difference(got.mean, expected.mean)));
    RecordProperty("hidden", static_cast<int>(cpu.info().hidden));
  }
};

TEST_F(Agreement, NoiselessTargetOn_cuda) {
  check(friedman(1100, 1, 0), random_layer(100, 1e-3), 1e-6);
}

TEST_F(Agreement, FastPrecisionOn_cuda) {
  Table table = friedman(3000);
  for (const double sigma : {0.25, 1e-3}) {
    FitOptions options = random_layer(100, sigma);
    options.precision = Precision::fast;
    check(table, options, 1e-6);
    table.weights = uniform(1, table.size(), 5, 0, 2).values;
  }
}

TEST_F(Agreement, DefaultRegressionOn_cuda) {
  check(make_table(700, 3, 1,
                   [](const double* x, Random& random) {
                     return (x[0] > 0.5 ? 1 : 0) + std::abs(x[1] - x[2]) + 0.02 * random.normal();
                   }),
        {}, 1e-6);
}

TEST_F(Agreement, DefaultClassesOn_cuda) { check(sectors(400), {.schema = class_schema()}, 1e-6); }

TEST_F(Agreement, AViewThatIsNotOnItsDeviceIsRefusedOn_cuda) {
  const Table table = friedman(20);
  Rows rows = table.rows();
  rows.x.device = rows.y.device = 0;
  expect_error(Code::data, "not in that GPU's memory", [&] { fit(rows, {}); });
  expect_error(Code::option, "the rows are on cuda:0", [&] { fit(rows, {.compute = on_cpu}); });
}

/// Only the test double can be made to fail on demand.
class Faults : public OnDouble {
 protected:
  /// Makes the first call of some kind fail, then a later one, until a fit has none left to fail.
  static void fail_in_turn(const char* name, Code code, const std::string& words) {
    const Table table = friedman(30);
    fail_in_turn(name, code, words, 1, [&] {
      predict(fit(table.rows(), random_layer(8, 0x1p-20, on_gpu)), table.x, {.compute = on_gpu});
    });
    const FitOptions kernel{
        .method = Method::rbf, .hidden = 4, .sigma = 0.1, .compute = on_gpu, .lambda2 = 1};
    const Model earlier = fit(table.rows(), random_layer(4, 0.1, on_cpu));
    fail_in_turn(name, code, words, 13, [&] {
      predict(fit(table.rows(), kernel), table.x, {.compute = on_gpu});
      update(earlier, table.rows(), {on_gpu});
      cross_validate(table.rows(), {.fit = kernel, .folds = 2});
    });
  }

  static void fail_in_turn(const char* name, Code code, const std::string& words, long stride,
                           const std::function<void()>& work) {
    long failures = 0;
    for (bool failed = true; failed; failures += failed ? stride : 0) {
      control(name, failures);
      try {
        work();
        failed = false;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), code) << error.what();
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
      }
      ASSERT_EQ(cuda_double::count("loans"), 0) << "at call " << failures;
      // What is kept between calls: a segment and 2 streams, and for each job 8 events, 4 buffers
      // and 3 handles. Cross-validation has up to three jobs at once.
      ASSERT_LE(control<long>("cuda_double_live_resources"), 3 + 3 * 15) << "at call " << failures;
    }
    control(name, -1L);
    EXPECT_GT(failures, 50);
  }
};

TEST_F(Faults, EveryAllocationMayFailOn_cuda) {
  fail_in_turn("cuda_double_fail_allocation", Code::memory, "out of memory");
}

TEST_F(Faults, EveryLaunchMayFailOn_cuda) {
  fail_in_turn("cuda_double_fail_launch", Code::device, "failed on the GPU");
}

TEST_F(Faults, CholeskysStandInForARefusedEigendecompositionOn_cuda) {
  ValidationOptions options{
      .fit = {.method = Method::rbf, .hidden = 5, .compute = on_gpu, .lambda2 = 1}, .folds = 2};
  for (int power = -10; power < 3; ++power) options.sigma.push_back(std::ldexp(1.0, power));
  // Calibrating the best setting decomposes a matrix of 256 rows in each fold.
  const Table table = friedman(520);
  const auto validate = [&](long limit, long decompositions) {
    set_eigensolver_limit(limit);
    const long before = cuda_double::count("eigendecompositions");
    Values errors;
    for (const Trial& trial : cross_validate(table.rows(), options).trials) {
      errors.push_back(*trial.test.rmse);
    }
    EXPECT_EQ(cuda_double::count("eigendecompositions") - before, decompositions);
    return errors;
  };
  EXPECT_LE(largest_relative_difference(validate(259, 2), validate(260, 4)), 1e-6);
}

}  // namespace
}  // namespace gprelm::test
