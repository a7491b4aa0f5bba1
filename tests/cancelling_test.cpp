// Cancelling within a long step. How soon that happens is a matter for bench/service.py.

#include <thread>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using detail::Call;

/// Asks until that throws. It would never end if the callback were not heard.
void heed_for_ever() {
  for (;; std::this_thread::yield()) detail::heed_cancellation();
}

TEST(Cancelling, ReachesWorkersWhileTheCallerWaitsForThem) {
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<std::string> heard;
  const ProgressCallback progress = [&](const Progress& now) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    heard.emplace_back(now.stage);
    return heard.size() < 2;
  };
  const Call call(progress);
  detail::report_progress("working", 1, 2);
  expect_error(Error::Code::cancelled, "cancelled", [] {
    detail::run_workers(5, [](int worker) {
      if (worker > 0) heed_for_ever();
    });
  });
  EXPECT_EQ(heard, (std::vector<std::string>{"working", "working"}));
}

TEST(Cancelling, WhatTheCallbackThrowsComesOutOfAnyNumberOfWorkers) {
  for (const int first_busy : {0, 1, 3}) {
    const ProgressCallback progress = [](const Progress& /*now*/) -> bool {
      throw std::range_error("mine");
    };
    const Call call(progress);
    EXPECT_THROW(detail::run_workers(4,
                                     [&](int worker) {
                                       if (worker >= first_busy) heed_for_ever();
                                     }),
                 std::range_error);
  }
}

TEST(Cancelling, PassesThroughLapackAndLeavesItWorking) {
  detail::Backend& cpu = detail::cpu::serial();
  const HostMatrix square = uniform(300, 300, 1);
  const auto eigenvalues = [&] {
    return cpu.eigendecompose(detail::clone(cpu, square.view()), true);
  };
  const Values expected = eigenvalues();
  {
    // The callback may itself use the library.
    const ProgressCallback progress = [&](const Progress& /*now*/) {
      return eigenvalues() != expected;
    };
    HostMatrix copy = square;
    const Call call(progress);
    std::this_thread::sleep_for(Call::heartbeat);
    try {
      cpu.eigendecompose(copy.view(), true);
      GTEST_SKIP() << "only the private OpenBLAS can be cancelled";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Error::Code::cancelled);
    }
  }
  EXPECT_EQ(eigenvalues(), expected);
}

TEST(Cancelling, ReachesACallThatWaitsForAnotherToPrepareItsModel) {
  const Table table = friedman(40);
  const Model model = Model::from_bytes(
      fit(table.rows(), {.method = Method::rbf, .sigma = 0.1, .lambda2 = 1}).to_bytes());
  const auto predict_with = [&](const ProgressCallback& progress) {
    predict(model, table.x, {.progress = progress});
  };
  int nested = 0;
  predict_with([&](const Progress& now) {
    if (now.stage != "factorising") return true;
    ++nested;
    expect_error(Error::Code::option, "still preparing", [&] { predict_with({}); });
    std::thread([&] {
      expect_error(Error::Code::cancelled, "cancelled",
                   [&] { predict_with([](const Progress& /*own*/) { return false; }); });
    }).join();
    return true;
  });
  EXPECT_GT(nested, 0);
}

TEST(Cancelling, TheMatricesTakeACallback) {
  const Table table = friedman(40);
  const Model model = fit(table.rows(), random_layer(9, 0.1));
  const ProgressCallback stop = [](const Progress& /*now*/) { return false; };
  const View x = table.x.table();
  Values out(360);
  expect_error(Error::Code::cancelled, "cancelled",
               [&] { model.hidden_layer(x, out, host, {}, stop); });
  expect_error(Error::Code::cancelled, "cancelled",
               [&] { model.kernel_matrix(x, x.slice(0, 9), out, host, {}, stop); });
}

}  // namespace
}  // namespace gprelm::test
