#include <cmath>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

class Errors : public EveryBackend {
 protected:
  static FitOptions options() { return random_layer(20, 0.1, compute()); }
};
ON_EVERY_BACKEND(Errors);

TEST_P(Errors, BadValuesAreNamedWhereverTheRowsLie) {
  const Table good = friedman(50);
  const auto resident_fit = [&](const Table& table, const FitOptions& settings) {
    const auto x = detail::borrow(backend(), table.x.view());
    const auto y = detail::borrow(backend(), table.y.view());
    fit({View::row_major(x.data, 50, 5, backend().device()),
         View::row_major(y.data, 50, 1, backend().device())},
        settings);
  };
  FitOptions imputing = options();
  imputing.impute = true;
  Table table = good;
  table.x(2, 6) = -HUGE_VAL;
  expect_error(Code::data, R"(row 7 has -inf in column "x3")",
               [&] { resident_fit(table, imputing); });
  table.x(2, 6) = std::nan("");
  expect_error(Code::data, R"(row 7 has NaN in column "x3")",
               [&] { resident_fit(table, options()); });
  const Model model = fit(good.rows(), options());
  expect_error(Code::data, "row 7 has NaN",
               [&] { predict(model, table.x, {.compute = compute()}); });

  table = good;
  table.y(0, 49) = std::nan("");
  Chunks chunks(table, {20});
  expect_error(Code::data, R"(row 50 has NaN in column "y1")", [&] { fit(chunks, imputing); });
  FitOptions classes = options();
  classes.schema = class_schema();
  expect_error(Code::data, "whole numbers from 0 to 2", [&] { resident_fit(good, classes); });

  table = good;
  table.weights.assign(50, 0);
  expect_error(Code::data, "largest row weight is 0", [&] { fit(table.rows(), options()); });
  table.weights[3] = -1;
  expect_error(Code::data, "row 4 has weight -1", [&] { fit(table.rows(), options()); });
}

TEST_P(Errors, MismatchedShapes) {
  const Table table = friedman(50);
  const View x = table.x.table();
  const View y = table.y.table();
  expect_error(Code::data, "x has 50 rows but y has 49", [&] {
    fit({x, y.slice(0, 49)}, options());
  });
  expect_error(Code::data, "weights has 5 columns", [&] { fit({x, y, x}, options()); });
  expect_error(Code::data, "no rows", [&] { fit(Rows{}, options()); });
  expect_error(Code::data, "null pointer", [&] { fit({{.rows = 50, .cols = 5}, y}, options()); });
  FitOptions own{.layer_weights = x};
  expect_error(Code::data, "supplied layer has 50 rows", [&] { fit(table.rows(), own); });

  const Model model = fit(table.rows(), options());
  expect_error(Code::data, "x has 1 columns, not 5", [&] { model.predict(y, {}); });
  Values room(49);
  expect_error(Code::data, "outputs.mean has room for 49",
               [&] { model.predict(x, {.mean = room}); });
  expect_error(Code::option, "probability does not apply",
               [&] { model.predict(x, {.probability = room}); });
  expect_error(Code::option, "level is 95", [&] { model.predict(x, {}, {.level = 95}); });
  EXPECT_EQ(model.predict(x.slice(0, 0)), Values{});
}

TEST_P(Errors, ASourceMustRepeatItself) {
  struct Shrinking final : Source {
    Table table = friedman(50);
    Index rows = 51;
    bool spent = false;
    void rewind() override { --rows, spent = false; }
    std::optional<Rows> next() override {
      if (std::exchange(spent, true)) return std::nullopt;
      return Rows{table.x.table().slice(0, rows), table.y.table().slice(0, rows)};
    }
  } source;
  expect_error(Code::data, "must repeat itself", [&] { fit(source, options()); });
}

TEST_P(Errors, WhatCannotFitIsRefusedWithTheBytesNeeded) {
  const Table table = friedman(46341);  // Its square overflows 32 bits.
  FitOptions settings = options();
  settings.solver = Solver::dual;
  settings.compute.memory = Index{1} << 30;
  expect_error(Code::memory, "a dual fit of 46341 rows needs 17196218280 bytes",
               [&] { fit(table.rows(), settings); });

  const Table huge = friedman(1000000);
  settings.compute.memory = 0;
  expect_error(Code::memory, "needs 8000352000000 bytes", [&] { fit(huge.rows(), settings); });
}

TEST_P(Errors, ProgressIsReportedAndCanCancel) {
  const Table table = friedman(300);
  FitOptions settings{.hidden = 8, .compute = compute()};
  int calls = 0;
  Index fitted = 0;
  settings.progress = [&](const Progress& progress) {
    if (progress.stage == "fitting") fitted = progress.done;
    return ++calls > 0;
  };
  fit(table.rows(), settings);
  EXPECT_EQ(fitted, 300);
  for (int allowed = 0; allowed < calls; allowed += 3) {
    settings.progress = [left = allowed](const Progress&) mutable { return left-- > 0; };
    expect_error(Code::cancelled, "cancelled", [&] { fit(table.rows(), settings); });
  }
}

TEST_P(Errors, APredictionCanBeCancelled) {
  const Model model = fit(friedman(50).rows(), random_layer(4, 0.1));
  const Table table = friedman(20000);
  Index done = 0;
  PredictOptions options{.compute = compute()};
  options.compute.memory = 1 << 20;
  options.progress = [&](const Progress& progress) { return (done = progress.done) == 0; };
  expect_error(Code::cancelled, "cancelled", [&] { predict(model, table.x, options); });
  EXPECT_GT(done, 0);
  EXPECT_LT(done, table.size());
}

TEST(Options, EachBadOneIsNamed) {
  const Table table = friedman(20);
  const auto refuses = [&](const std::string& words, const FitOptions& options) {
    expect_error(Code::option, words, [&] { fit(table.rows(), options); });
  };
  refuses("sigma is 0", {.sigma = 0});
  refuses("sigma is nan", {.sigma = std::nan("")});
  refuses("hidden is 0", {.hidden = 0});
  refuses("hidden is 100000", {.hidden = 100000});
  refuses("range is 1,0", {.layer = Layer::random, .range = {{1, 0}}});
  refuses("range applies only to the random layer", {.range = {{0, 1}}});
  refuses("normalize applies only", {.normalize = false});
  refuses("device is \"gpu\"", {.compute = {.device = "gpu"}});
  refuses("device is \"cuda:x\"", {.compute = {.device = "cuda:x"}});
  refuses("threads is -1", {.compute = {.threads = -1}});
  expect_error(Code::data, "not UTF-8",
               [&] { fit(table.rows(), {.schema = {.targets = {{"\xff"}}}}); });
}

TEST(Devices, AMissingGpuIsAnErrorWithItsReason) {
  const Table table = friedman(20);
  const std::vector<Device> all = devices();
  EXPECT_NE(all.at(0).description.find("vectors"), std::string::npos);
  expect_error(Code::device, "cannot use the GPU cuda:99",
               [&] { fit(table.rows(), {.compute = {.device = "cuda:99"}}); });
  if (all.at(1).available) return;
  expect_error(Code::device, all[1].description,
               [&] { fit(table.rows(), {.compute = {.device = "cuda"}}); });
}

}  // namespace
}  // namespace gprelm::test
