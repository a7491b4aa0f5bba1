// Scores, cross-validation and the list of devices. Their fields go by name, so that a later
// release can add some without changing the binary interface.

#include <cmath>
#include <memory>
#include <optional>

#include "c/boundary.hpp"
#include "c/model.hpp"
#include "c/options.hpp"
#include "c/rows.hpp"

struct gprelm_report {
  struct Record {
    gprelm::detail::c::Fields<double> numbers{};
    gprelm::detail::c::Fields<std::string> texts{};
  };
  std::vector<Record> records;
};

namespace gprelm::detail::c {
namespace {

using Record = gprelm_report::Record;

template <class Number>
double or_nan(const std::optional<Number>& value) {
  return value ? static_cast<double>(*value) : NAN;
}

Record record_of(const Scores& scores) {
  return {{{"rows", static_cast<double>(scores.rows)},
           {"rmse", or_nan(scores.rmse)},
           {"mae", or_nan(scores.mae)},
           {"r2", or_nan(scores.r2)},
           {"coverage", or_nan(scores.coverage)},
           {"interval_score", or_nan(scores.interval_score)},
           {"accuracy", or_nan(scores.accuracy)},
           {"log_loss", or_nan(scores.log_loss)},
           {"auc", or_nan(scores.auc)}}};
}

Record record_of(const Trial& trial, bool best) {
  Record record = record_of(trial.test);
  record.numbers.insert(record.numbers.end(), {{"best", best ? 1 : 0},
                                               {"hidden", or_nan(trial.hidden)},
                                               {"sigma", or_nan(trial.sigma)},
                                               {"lambda2", or_nan(trial.lambda2)},
                                               {"degree", or_nan(trial.degree)},
                                               {"train_rmse", or_nan(trial.train.rmse)},
                                               {"train_accuracy", or_nan(trial.train.accuracy)},
                                               {"test_deviation", trial.test_deviation},
                                               {"jitter", trial.jitter},
                                               {"train_seconds", trial.train_seconds},
                                               {"test_seconds", trial.test_seconds}});
  return record;
}

Record record_of(const Device& device) {
  return {{{"available", device.available ? 1 : 0}, {"memory", static_cast<double>(device.memory)}},
          {{"name", device.name}, {"description", device.description}}};
}

gprelm_report* report_of(const Scores& scores) {
  record_warnings(lines_of(scores.warnings));
  return new gprelm_report{{record_of(scores)}};
}

const Record& record_numbered(const gprelm_report* report, Index number) {
  const Index count = std::ssize(not_null(report, "report")->records);
  if (number < 0 || number >= count)
    refuse("record is {}, but the report has 0 to {}", number, count - 1);
  return report->records[number];
}

}  // namespace
}  // namespace gprelm::detail::c

namespace c = gprelm::detail::c;

void gprelm_report_free(gprelm_report* report) { delete report; }

int64_t gprelm_report_count(const gprelm_report* report) {
  return report == nullptr ? 0 : std::ssize(report->records);
}

gprelm_status gprelm_report_number(const gprelm_report* report, int64_t record, const char* name,
                                   double* result) {
  return c::guarded([&] {
    c::not_null(result, "result");
    *result = c::look_up(c::record_numbered(report, record).numbers, name, "the number's name");
  });
}

gprelm_status gprelm_report_text(const gprelm_report* report, int64_t record, const char* name,
                                 const char** result) {
  return c::create(result, [&] {
    return c::look_up(c::record_numbered(report, record).texts, name, "the text's name").c_str();
  });
}

gprelm_status gprelm_score(const gprelm_model* model, const gprelm_rows* rows,
                           const gprelm_options* options, gprelm_report** result) {
  return c::create(result, [&] {
    return c::report_of(gprelm::score(c::not_null(model, "model")->model, c::rows_of(rows),
                                      c::or_defaults(options).predict));
  });
}

gprelm_status gprelm_score_source(const gprelm_model* model, const gprelm_source* source,
                                  const gprelm_options* options, gprelm_report** result) {
  return c::create(result, [&] {
    c::CallbackSource rows(source);
    return c::report_of(
        gprelm::score(c::not_null(model, "model")->model, rows, c::or_defaults(options).predict));
  });
}

gprelm_status gprelm_cross_validate(const gprelm_chunk* table, const gprelm_options* options,
                                    gprelm_report** result) {
  return c::create(result, [&] {
    gprelm::ValidationOptions settings = c::or_defaults(options).validation;
    settings.fit = c::or_defaults(options).fit;
    const gprelm::Validation validation =
        gprelm::cross_validate(c::rows_of(*c::not_null(table, "table")), settings);
    auto report = std::make_unique<gprelm_report>();
    for (const gprelm::Trial& trial : validation.trials)
      report->records.push_back(
          c::record_of(trial, std::ssize(report->records) == validation.best));
    c::record_warnings(c::lines_of(validation.warnings));
    return report.release();
  });
}

gprelm_status gprelm_devices(gprelm_report** result) {
  return c::create(result, [] {
    auto report = std::make_unique<gprelm_report>();
    for (const gprelm::Device& device : gprelm::devices())
      report->records.push_back(c::record_of(device));
    return report.release();
  });
}
