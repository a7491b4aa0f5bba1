// A fitted model's life: saving, loading, threads and forks.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <thread>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

/// Whether `check` returns true in a child process.
bool in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

class ModelFile : public testing::Test {
 protected:
  Scratch folder;
  std::filesystem::path path = folder.path / "m.gprelm";
};

TEST_F(ModelFile, ALoadedModelIsTheSame) {
  FitOptions dual = random_layer(30, 0.01);
  dual.solver = Solver::dual;
  const Table numbers = friedman(200);
  const Table classes = sectors(200);
  for (const Model& model :
       {fit(numbers.rows(), random_layer(30, 0x1p-20)), fit(numbers.rows(), dual),
        fit(numbers.first(9).rows(), dual), fit(numbers.rows(), {.hidden = 30}),
        fit(classes.rows(), {.schema = class_schema(), .hidden = 30})}) {
    model.save(path);
    const Model loaded = Model::load(path);
    loaded.save(folder.path / "again");
    EXPECT_EQ(contents(folder.path / "again"), contents(path));
    const Table& table = model.schema().classifies() ? classes : numbers;
    const PredictOptions options{.interval =
                                     &table == &classes ? Interval::paper : Interval::calibrated};
    const Prediction got = predict(loaded, table.x, options);
    const Prediction expected = predict(model, table.x, options);
    EXPECT_LE(largest_difference(got.mean, expected.mean), 1e-9);
    EXPECT_LE(largest_difference(got.upper, expected.upper), 1e-9);
    EXPECT_EQ(got.novel, expected.novel);
    EXPECT_EQ(score(loaded, table.rows()).log_loss, score(model, table.rows()).log_loss);
  }
}

TEST_F(ModelFile, AFileThatCannotBeReadIsNamed) {
  expect_error(Code::file, "absent: No such file", [&] { Model::load(folder.path / "absent"); });
  std::ofstream(path) << "a,b,target\n1,2,3\n";
  expect_error(Code::file, "m.gprelm: it is not a gprelm model", [&] { Model::load(path); });
}

TEST_F(ModelFile, AFailedSaveLeavesTheEarlierFile) {
  const Model model = fit(friedman(200).rows(), random_layer(30, 0.1));
  std::ofstream(path) << "earlier";
  EXPECT_TRUE(in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      model.save(path);
    } catch (const Error& error) {
      return error.code() == Code::file;
    }
    return false;
  }));
  EXPECT_EQ(contents(path), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}), 1);
}

TEST(Concurrency, ThreadsAndForksGetTheSameValues) {
  const Table table = friedman(1500);
  FitOptions dual = random_layer(60, 0.01, on_cpu);
  dual.solver = Solver::dual;
  const Model shared = fit(table.rows(), random_layer(60, 0x1p-20, on_cpu));
  const auto work = [&] {
    return std::pair(predict(shared, table.x, {.compute = on_cpu}).upper,
                     predict(fit(table.rows(), dual), table.x, {.compute = on_cpu}).upper);
  };
  const auto expected = work();
  EXPECT_TRUE(in_child([&] { return work() == expected; }));
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 0; thread < 3; ++thread)
    threads.emplace_back([&] { EXPECT_EQ(work(), expected); });
}

TEST(Concurrency, TheMostThreadsGiveTheSameModel) {
  const Table table = friedman(66000);
  const auto means = [&](int threads) {
    return fit(table.rows(), random_layer(600, 0.1, {.device = "cpu", .threads = threads}))
        .predict(table.first(5).x.table());
  };
  EXPECT_LE(largest_difference(means(256), means(2)), 1e-7);
}

TEST(Memory, PredictionWorksWithinASmallLimit) {
  const Model model = fit(friedman(20).rows(), random_layer(100, 0.01));
  const HostMatrix x = uniform(5, 300000, 2);  // Its features alone would take 240 MB.
  const Prediction tight = predict(model, x, {.compute = {.device = "cpu", .memory = 1 << 20}});
  EXPECT_LE(largest_difference(tight.upper, predict(model, x, {.compute = on_cpu}).upper), 1e-9);
}

}  // namespace
}  // namespace gprelm::test
