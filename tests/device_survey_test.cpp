// Host rows that are surveyed on the GPU that will fit them.

#include <cmath>

#include "backend/module.hpp"
#include "support/on_double.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

FitOptions small_layer_on(const char* device) { return random_layer(6, 0.1, {.device = device}); }

/// Large enough to travel, with weights, gaps and copies.
Table surveyed_table() {
  Table table = friedman(7000);
  table.weights = uniform(1, table.size(), 3, 0.5, 2).values;
  for (Index row = 0; row < table.size(); row += 10) {
    table.weights[row] = 0;
    table.x(1, row + 1) = std::nan("");
    std::copy_n(&table.x(0, 2), 5, &table.x(0, row + 2));
    table.y(0, row + 2) = table.y(0, 2);
  }
  return table;
}

class DeviceSurvey : public WithGpu {};

TEST_F(DeviceSurvey, AgreesWithTheCpuOn_cuda) {
  const Table table = surveyed_table();
  FitOptions options = small_layer_on("cpu");
  options.impute = true;
  const Model cpu = fit(table.rows(), options);
  options.compute.device = "cuda";
  Chunks chunks(table, {6000, 10, 990});
  for (const Model& gpu : {fit(table.rows(), options), fit(chunks, options)}) {
    EXPECT_EQ(gpu.info().rows, cpu.info().rows);
    EXPECT_EQ(gpu.info().calibration_rows, cpu.info().calibration_rows);
    EXPECT_EQ(gpu.schema().inputs[1].missing, 700);
    EXPECT_NEAR(gpu.schema().inputs[1].fill, cpu.schema().inputs[1].fill, 1e-13);
    EXPECT_LE(largest_difference(predict(gpu, table.first(99).x).upper,
                                 predict(cpu, table.first(99).x).upper),
              1e-6);
  }
}

TEST_F(DeviceSurvey, NamesTheFirstBadCellOn_cuda) {
  Table table = friedman(14000);
  table.x(0, 13000) = table.x(4, 12999) = table.x(3, 12999) = HUGE_VAL;
  Chunks chunks(table, {7000});
  for (const char* device : {"cpu", "cuda"}) {
    const std::string words = "row 13000 has inf in column \"x4\"";
    expect_error(Error::Code::data, words, [&] { fit(table.rows(), small_layer_on(device)); });
    expect_error(Error::Code::data, words, [&] { fit(chunks, small_layer_on(device)); });
  }
}

class TableUploads : public EveryBackend {};
ON_EVERY_BACKEND(TableUploads);

TEST_P(TableUploads, KeepTheValuesOfAnyLayout) {
  // The longest views travel in several parts, which end in the middle of a row or a column.
  constexpr Index length = 2'200'000;
  const Values doubles = uniform(1, 2 * length, 1).values;
  const std::vector<float> floats(doubles.begin(), doubles.begin() + 900);
  constexpr auto float32 = View::Type::float32;
  for (const View& view :
       {View::row_major(floats.data(), 100, 9), View::col_major(floats.data(), 100, 9),
        View{&floats[800], 30, 4, -9, 2, float32}, View{doubles.data(), 30, 4, 2, 70},
        View{doubles.data(), 30, 4, 0, 1}, View{doubles.data(), length / 2, 3, 4, 1},
        View{doubles.data(), length / 2, 1, 3, 1}, View{&doubles[899], 100, 9, -9, -1},
        View{doubles.data(), length - 7, 2, 1, length},
        View::col_major(doubles.data(), length, 2)}) {
    const auto memory = backend().allocate(view.rows * view.cols * detail::element_bytes(view));
    const View copy = backend().upload_table(view, memory.get());
    std::vector<Index> rows;
    Values expected;
    for (Index row = view.rows - 1; row >= 0; row -= 1 + view.rows / 500) {
      rows.push_back(row);
      for (Index col = 0; col < view.cols; ++col)
        expected.push_back(detail::element(view, row, col));
    }
    EXPECT_EQ(copy.device, backend().device());
    EXPECT_TRUE(backend().gather(copy, rows).values == expected) << view.rows << " x " << view.cols;
  }
}

/// The table is much larger than its sample, so that the bytes uploaded count its journeys.
class Journeys : public OnDouble {
 protected:
  const Table table = friedman(60000, 1, 1, 6);

  [[nodiscard]] double tables_in(const cuda_double::Counts& counts) const {
    return static_cast<double>(counts.uploaded_bytes) / (8.0 * 7 * 60000);
  }
};

TEST_F(Journeys, ATableInMemoryTravelsOnceOn_cuda) {
  cuda_double::Counts survey;
  const cuda_double::Counts whole = counts_of([&] { fit(table.rows(), small_layer_on("cuda")); });
  FitOptions options = small_layer_on("cuda");
  options.progress = [](const Progress& /*progress*/) { return false; };
  survey = counts_of(
      [&] { expect_error(Error::Code::cancelled, "", [&] { fit(table.rows(), options); }); });
  EXPECT_GE(tables_in(survey), 1);
  EXPECT_GT(survey.launches, 4);
  EXPECT_LE(survey.waits, 22);
  EXPECT_LT(tables_in(whole), 2);
}

TEST_F(Journeys, ATableThatWouldCrowdTheGpuIsStreamedOn_cuda) {
  FitOptions options = small_layer_on("cuda");
  options.compute.memory = Index{8} * 7 * 60000;
  const Model cpu = fit(table.rows(), small_layer_on("cpu"));
  const Model gpu = fit(table.rows(), options);
  const HostMatrix x = table.first(99).x;
  EXPECT_LE(largest_difference(gpu.predict(x.table()), cpu.predict(x.table())), 1e-9);
}

/// The dual solver's work grows so fast that the second chunk repays a GPU, though the first does
/// not.
TEST_F(Journeys, UnderAutoASourceMovesToTheGpuAsItGrowsOn_cuda) {
  FitOptions options = random_layer(6, 0.1, {.threads = 1});
  options.solver = Solver::dual;
  std::vector<long> started;
  options.progress = [&](const Progress& /*progress*/) {
    started.push_back(contexts());
    return started.size() < 2;
  };
  Chunks chunks(table, {1000, 59000});
  const cuda_double::Counts counts =
      counts_of([&] { expect_error(Error::Code::cancelled, "", [&] { fit(chunks, options); }); });
  EXPECT_EQ(started, (std::vector<long>{0, 1}));
  EXPECT_GT(tables_in(counts), 0.9);
}

TEST_F(Journeys, TheCpuTakesOverFromASurveyThatRunsOutOfMemoryOn_cuda) {
  fit(table.first(9).rows(), small_layer_on("cuda"));  // Warm, the GPU takes a smaller job.
  const Table part = table.first(20000);
  const FitOptions options = random_layer(300, 0.1, {.threads = 1});
  Chunks chunks(part, {20000});
  for (const bool whole : {true, false}) {
    control("cuda_double_fail_allocation", 4L);
    const Info info = (whole ? fit(part.rows(), options) : fit(chunks, options)).info();
    EXPECT_EQ(info.device, "cpu");
    EXPECT_EQ(info.rows, 20000);
    ASSERT_EQ(info.warnings.size(), 1);
    EXPECT_NE(info.warnings[0].find("the CPU took over"), std::string::npos);
  }
}

}  // namespace
}  // namespace gprelm::test
