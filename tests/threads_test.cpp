// Work for ThreadSanitizer: each job is large enough to start threads of its own.

#include <gtest/gtest.h>

#include <future>

#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Task = std::function<Values()>;

const Compute three_threads{.device = "cpu", .threads = 3};

/// Runs the tasks all at once, and then one by one.
void expect_same_side_by_side(const std::vector<Task>& tasks) {
  std::vector<std::future<Values>> results;
  results.reserve(tasks.size());
  for (const Task& task : tasks) results.push_back(std::async(std::launch::async, task));
  for (const auto& result : results) result.wait();
  for (std::size_t number = 0; number < tasks.size(); ++number) {
    EXPECT_EQ(results[number].get(), tasks[number]()) << "task " << number;
  }
}

Values upper_bounds(const Model& model, const Table& table) {
  return predict(model, table.x, {.compute = three_threads}).upper;
}

TEST(Concurrency, FitsOfEveryKindRunSideBySide) {
  const Table tall = friedman(3000);
  const Table short_one = tall.first(600);
  const auto fitting = [](const Table& table, FitOptions options) -> Task {
    options.compute = three_threads;
    return [&table, options] { return upper_bounds(fit(table.rows(), options), table); };
  };
  expect_same_side_by_side({
      fitting(tall, {.layer = Layer::random, .hidden = 80, .sigma = 0.1, .solver = Solver::primal}),
      fitting(tall, {.layer = Layer::random, .hidden = 80, .sigma = 0x1p-20}),
      fitting(short_one, {.layer = Layer::random, .hidden = 80, .solver = Solver::dual}),
      fitting(tall, {.hidden = 80}),
      fitting(short_one, {.method = Method::rbf, .hidden = 40, .sigma = 0.1, .lambda2 = 4}),
      fitting(short_one, {.method = Method::polynomial, .hidden = 40, .sigma = 0.1, .degree = 2}),
      fitting(tall, {.method = Method::multilayer, .layers = {40, 60}}),
  });
}

TEST(Concurrency, ThreadsShareAModelToUpdateMergeAndPredict) {
  const Table table = friedman(3000);
  const Model model = fit(table.rows(), random_layer(80, std::nullopt, three_threads));
  const UpdateOptions options{.compute = three_threads};
  // A loaded kernel model builds its factor when it is first asked for a variance.
  const Model loaded =
      Model::from_bytes(fit(table.first(400).rows(),
                            {.method = Method::rbf, .hidden = 40, .sigma = 0.1, .lambda2 = 4})
                            .to_bytes());
  const Task from_loaded = [&] { return upper_bounds(loaded, table.first(300)); };
  const Task one_row = [&] { return upper_bounds(model, table.first(1)); };
  expect_same_side_by_side({
      from_loaded,
      from_loaded,
      one_row,
      one_row,
      [&] { return upper_bounds(update(model, table.rows(), options), table); },
      [&] {
        const std::array parts{model, fit_like(model, table.rows(), options)};
        return upper_bounds(merge(parts, options), table);
      },
      [&] {
        const Validation result = cross_validate(
            table.first(300).rows(), {.fit = random_layer(20, 0.1, three_threads), .repeats = 2});
        return Values{result.trials.front().test.rmse.value()};
      },
  });
}

}  // namespace
}  // namespace gprelm::test
