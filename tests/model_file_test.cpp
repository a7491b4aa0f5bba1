// A fitted model's life: saving, loading, threads and forks.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <iterator>
#include <thread>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;
const Compute on_cpu{.device = "cpu"};

std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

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

/// The files in tests/models were fitted to a made-up table with a number and a category. They and
/// these values must never change.
TEST(Version1, PredictsAsItDid) {
  HostMatrix x(2, 2);
  x.values = {0.4, 1, std::nan(""), 0};
  const auto load = [](const char* name) {
    return Model::load(std::filesystem::path(GPRELM_MODELS) / name);
  };
  const auto check = [&](const char* name, const Values& mean, const Values& lower) {
    const Prediction p = predict(load(name), x);
    EXPECT_LE(largest_difference(p.mean, mean), 1e-9) << name;
    EXPECT_LE(largest_difference(p.lower, lower), 1e-9) << name;
  };
  check("v1-grown.gprelm", {1.759144974576, -0.766928090644}, {1.444828750300, -1.142955613180});
  check("v1-dual.gprelm", {1.186165676900, 0.350506504027}, {-0.344409811796, -1.202341595753});
  check("v1-rbf.gprelm", {1.350908948521, 0.725462528798}, {-1.354856577953, 0.335786506714});
  check("v1-polynomial.gprelm", {1.179541732498, 0.213744930443},
        {-0.376666155723, -1.342573944203});
  check("v1-elm.gprelm", {1.148530492256, 0.186608411103}, {-0.375508478151, -1.339391036143});
  check("v1-multilayer.gprelm", {1.176320421369, 0.193107285375},
        {-0.419281305873, -1.383520842669});
  check("v1-fast.gprelm", {16.038851475496, 10.466229681929},
        {6.629303916115, 0.489043082340});  // Of two numbers.
  const Info fast = update(load("v1-fast.gprelm"), Table{x, {1, 2, 14}}.rows()).info();
  EXPECT_EQ(fast.bits, 12);
  EXPECT_GT(fast.rounding_ridge, load("v1-fast.gprelm").info().rounding_ridge);
  EXPECT_LE(largest_difference(load("v1-pseudo-inverse.gprelm").predict(x.table()),
                               Values{1.179781047982, 0.242061911149}),
            1e-9);
  Values probability(4);
  load("v1-classes.gprelm").predict(x.table(), {.probability = probability});
  EXPECT_NEAR(probability[1], 0.802971955639, 1e-9);
  EXPECT_NEAR(probability[3], 0.248983803143, 1e-9);

  // Their state is whole too: twice the rows at the same sigma say a little more.
  for (const char* name : {"v1-dual.gprelm", "v1-elm.gprelm"}) {
    const Model model = load(name);
    const Model twice = merge(std::vector{model, model});
    EXPECT_EQ(twice.info().rows, 32);
    EXPECT_LT(predict_paper(twice, x).deviation[0], predict_paper(model, x).deviation[0]);
  }
}

TEST_F(ModelFile, AnyDamageIsRefused) {
  fit(friedman(6).rows(), random_layer(3, 0.1)).save(path);
  const std::string whole = contents(path);
  const auto refuses = [&](const std::string& bytes, const std::string& words) {
    std::ofstream(path, std::ios::binary) << bytes;
    expect_error(Code::file, words, [&] { Model::load(path); });
  };
  for (std::size_t at = 0; at < whole.size(); at += 5) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    refuses(flipped, "cannot load");
  }
  refuses(whole.substr(0, whole.size() / 2), "cut short");
  refuses(whole.substr(0, whole.size() - 1), "cut short");
  refuses(whole + "x", "checksum");
  refuses("a,b,target\n1,2,3\n", "not a gprelm model");
  std::string later = whole;
  later[later.find("format_version") + 17] = '3';
  refuses(later, "format version 3");
  expect_error(Code::file, "No such file", [&] { Model::load(folder.path / "absent"); });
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

TEST(Concurrency, MoreThreadsThanOpenBlasHasBuffers) {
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
