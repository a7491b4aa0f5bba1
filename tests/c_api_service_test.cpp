// What the C API offers a service: sources, cancellation, bytes and reports.

#include <cmath>

#include "support/c_api.hpp"

namespace gprelm::test::in_c {
namespace {

/// A table as a C source, 64 rows at a time.
struct Feed {
  const Table& table;
  Values groups{};
  Index failing_row = -1;
  Index row = 0;

  static int rewind(void* user) {
    static_cast<Feed*>(user)->row = 0;
    return 0;
  }
  static int next(void* user, gprelm_chunk* chunk) {
    Feed& feed = *static_cast<Feed*>(user);
    if (feed.row == feed.failing_row) return -7;
    const Index count = std::min<Index>(64, feed.table.size() - feed.row);
    if (count == 0) return 0;
    chunk->rows.x = packed(&feed.table.x.values[5 * feed.row], count, 5);
    chunk->rows.y = packed(&feed.table.y.values[feed.row], count, 1);
    if (!feed.groups.empty()) chunk->groups = packed(&feed.groups[feed.row], count, 1);
    feed.row += count;
    return 1;
  }
  gprelm_source source{this, rewind, next};
};

class Report {
 public:
  Report() = default;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { gprelm_report_free(handle); }

  [[nodiscard]] double number(const char* name, Index record = 0) const {
    double value = -1;
    expect_ok(gprelm_report_number(handle, record, name, &value));
    return value;
  }
  gprelm_report* handle = nullptr;
};

TEST_F(CApi, ASourceFitsUpdatesAndScoresAsInCpp) {
  Feed feed{table};
  Chunks chunks(table, {64});
  expect_ok(gprelm_fit_source(&feed.source, small.get(), &made));
  expect_alike(Handle(made), fit(chunks, random_layer(20, 0.01)));
  expect_ok(gprelm_update_source(handle.get(), &feed.source, nullptr, &made));
  expect_alike(Handle(made), update(model, chunks));
  expect_ok(gprelm_fit_like_source(handle.get(), &feed.source, nullptr, &made));
  expect_alike(Handle(made), fit_like(model, chunks));

  Report streamed;
  Report whole;
  expect_ok(gprelm_score_source(handle.get(), &feed.source, nullptr, &streamed.handle));
  expect_ok(gprelm_score(handle.get(), &rows, nullptr, &whole.handle));
  const Scores expected = score(model, table.rows());
  EXPECT_EQ(gprelm_report_count(whole.handle), 1);
  EXPECT_EQ(whole.number("rows"), 150);
  EXPECT_EQ(whole.number("rmse"), expected.rmse);
  EXPECT_EQ(whole.number("coverage"), expected.coverage);
  EXPECT_TRUE(std::isnan(whole.number("accuracy")));
  EXPECT_NEAR(streamed.number("rmse"), whole.number("rmse"), 1e-9);

  for (Index row = 0; row < table.size(); ++row)
    feed.groups.push_back(static_cast<double>(row % 30));
  expect_ok(gprelm_fit_source(&feed.source, small.get(), &made));
  EXPECT_EQ(text_in_c(Handle(made), "held_out_by"), "groups");
}

TEST_F(CApi, ASourcesFailureAndABadValuesPlaceAreReported) {
  Feed feed{.table = table, .failing_row = 128};
  expect_status(GPRELM_ERROR_SOURCE, "next returned -7",
                gprelm_fit_source(&feed.source, small.get(), &made));
  EXPECT_EQ(made, nullptr);
  EXPECT_EQ(gprelm_last_error_row(), -1);

  table.x(2, 100) = NAN;
  expect_status(GPRELM_ERROR_DATA, "row 101", gprelm_fit_source(&feed.source, small.get(), &made));
  EXPECT_STREQ(gprelm_last_error_table(), "x");
  EXPECT_EQ(gprelm_last_error_row(), 100);
  EXPECT_EQ(gprelm_last_error_column(), 2);

  feed.source.next = nullptr;
  expect_status(GPRELM_ERROR_ARGUMENT, "next is a null",
                gprelm_fit_source(&feed.source, small.get(), &made));
  EXPECT_STREQ(gprelm_last_error_table(), "");
  EXPECT_EQ(gprelm_last_error_column(), -1);
}

TEST_F(CApi, ProgressCancelsEveryKindOfCall) {
  std::string stage;
  const auto cancel = [](void* user, const char* now, int64_t /*done*/, int64_t /*total*/) {
    *static_cast<std::string*>(user) = now;
    return 1;
  };
  expect_ok(gprelm_options_set_progress(small.get(), cancel, &stage));
  const auto expect_cancelled = [](gprelm_status status) {
    expect_status(GPRELM_ERROR_CANCELLED, "cancelled", status);
  };
  expect_cancelled(gprelm_fit(&rows, small.get(), &made));
  EXPECT_EQ(stage, "reading");
  expect_cancelled(gprelm_update(handle.get(), &rows, small.get(), &made));
  gprelm_model* const only = handle.get();
  expect_cancelled(gprelm_merge(&only, 1, small.get(), &made));
  Values mean(7);
  const gprelm_output output{GPRELM_MEAN, mean.data(), 7};
  expect_cancelled(gprelm_predict(handle.get(), &x, small.get(), &output, 1));
  Report report;
  expect_cancelled(gprelm_score(handle.get(), &rows, small.get(), &report.handle));
  const gprelm_chunk all{rows, {}, {}};
  expect_cancelled(gprelm_cross_validate(&all, small.get(), &report.handle));
  EXPECT_EQ(stage, "validating");

  expect_ok(gprelm_options_set_progress(small.get(), nullptr, nullptr));
  expect_alike(fit_in_c(rows, small), model);
  EXPECT_STREQ(gprelm_last_device(), "cpu");
}

TEST_F(CApi, AModelPassesThroughMemory) {
  void* bytes = nullptr;
  int64_t size = 0;
  expect_ok(gprelm_model_to_bytes(handle.get(), &bytes, &size));
  EXPECT_EQ(std::string(static_cast<char*>(bytes), size), model.to_bytes());
  expect_ok(gprelm_model_from_bytes(bytes, size, &made));
  expect_alike(Handle(made), model);
  expect_status(GPRELM_ERROR_FILE, "cannot load", gprelm_model_from_bytes(bytes, size - 1, &made));
  expect_status(GPRELM_ERROR_ARGUMENT, "count of -1", gprelm_model_from_bytes(bytes, -1, &made));
  gprelm_bytes_free(bytes);
  expect_status(GPRELM_ERROR_ARGUMENT, "model is a null",
                gprelm_model_to_bytes(nullptr, &bytes, &size));
  EXPECT_EQ(bytes, nullptr);
}

TEST_F(CApi, CrossValidatesAGridAsInCpp) {
  const Settings options = settings_of({{"layer", "random"},
                                        {"folds", "3"},
                                        {"repeats", "2"},
                                        {"grid_hidden", "5,20"},
                                        {"grid_sigma", "1,2^-7"},
                                        {"grid_degree", ""}});
  const gprelm_chunk all{rows, {}, {}};
  Report report;
  expect_ok(gprelm_cross_validate(&all, options.get(), &report.handle));
  const Validation expected = cross_validate(table.rows(), {.fit = {.layer = Layer::random},
                                                            .folds = 3,
                                                            .repeats = 2,
                                                            .hidden = {5, 20},
                                                            .sigma = {1, 0x1p-7}});
  ASSERT_EQ(gprelm_report_count(report.handle), 4);
  for (Index at = 0; const Trial& trial : expected.trials) {
    EXPECT_EQ(report.number("hidden", at), trial.hidden);
    EXPECT_EQ(report.number("sigma", at), trial.sigma);
    EXPECT_EQ(report.number("rmse", at), trial.test.rmse);
    EXPECT_EQ(report.number("train_rmse", at), trial.train.rmse);
    EXPECT_EQ(report.number("best", at), at == expected.best ? 1 : 0);
    ++at;
  }
  double value = 0;
  expect_status(GPRELM_ERROR_ARGUMENT, "0 to 3",
                gprelm_report_number(report.handle, 4, "rmse", &value));
  expect_status(GPRELM_ERROR_OPTION, "train_rmse",
                gprelm_report_number(report.handle, 0, "loss", &value));
}

TEST_F(CApi, ListsTheDevicesAndItsVersion) {
  Report report;
  expect_ok(gprelm_devices(&report.handle));
  ASSERT_EQ(gprelm_report_count(report.handle), std::ssize(devices()));
  for (Index at = 0; const Device& device : devices()) {
    const char* name = nullptr;
    expect_ok(gprelm_report_text(report.handle, at, "name", &name));
    EXPECT_EQ(name, device.name);
    EXPECT_EQ(report.number("available", at++), device.available ? 1 : 0);
  }
  EXPECT_EQ(gprelm_version(), GPRELM_VERSION);
}

}  // namespace
}  // namespace gprelm::test::in_c
