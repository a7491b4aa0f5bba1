// Wide tables and large merges keep to bounded memory, and a fork leaves no lock held.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/shared_cache.hpp"
#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

TEST(WideTable, AModelKeepsAtMost32MiBOfRows) {
  const Table table = friedman(600, 1, 1, 16'383);
  const Model model = fit(table.rows(), random_layer(4, 1));
  EXPECT_EQ(model.info().calibration_rows, 256);
  const Model more = update(model, friedman(300, 2, 1, 16'383).rows());
  EXPECT_LE(more.info().calibration_rows, 256);
  EXPECT_GT(more.info().calibration_rows, 200);
  EXPECT_LT(more.to_bytes().size(), 40U << 20U);
}

TEST(WideTable, ALimitOnMemoryMakesTheGrownLayerSmallerAndSaysSo) {
  const Info info =
      fit(friedman(100, 1, 1, 16'384).rows(), {.compute = {.memory = Index{64} << 20}}).info();
  EXPECT_EQ(info.hidden, 32);
  EXPECT_LE(info.calibration_rows, 64);
  EXPECT_EQ(std::ranges::count(info.warnings, "memory stopped the layer's growth at 32 nodes"), 1);
}

TEST(ManyModels, MergeAlikeWhetherOrNotTheyAreJoinedOnTheWay) {
  const Model first = fit(friedman(2000).rows(), random_layer(40, std::nullopt));
  Index asked = 0;
  const auto part = [&](Index number) {
    EXPECT_EQ(number, asked++ % 30);
    return fit_like(first, friedman(2000, 2 + number).rows());
  };
  const Model at_once = merge(30, part);
  const Model in_steps = merge(30, part, {.compute = {.memory = Index{4} << 20}});
  EXPECT_EQ(in_steps.info().rows, 60'000);
  EXPECT_EQ(in_steps.info().calibration_rows, at_once.info().calibration_rows);
  const HostMatrix x = uniform(5, 20, 2);
  EXPECT_LE(largest_difference(predict(in_steps, x).upper, predict(at_once, x).upper), 1e-7);
}

TEST(SharedCacheLock, AForksChildTakesItOverAndStartsAfresh) {
  detail::SharedCache<int> cache;
  std::atomic<int> stage = 0;
  const std::jthread holder([&] {
    cache.with([&](int& value) {
      value = 7;
      stage = 1;
      stage.notify_all();
      stage.wait(1);
    });
  });
  stage.wait(0);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(cache.with([](int value) { return value; }));
  }
  stage = 2;
  stage.notify_all();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(cache.with([](int value) { return value; }), 7);
}

}  // namespace
}  // namespace gprelm::test
