// Calls to the C API with owned handles, and a fixture with one fit made through each API.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "gprelm/gprelm.h"
#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test::in_c {

struct Release {
  void operator()(gprelm_model* model) const { gprelm_model_free(model); }
  void operator()(gprelm_options* options) const { gprelm_options_free(options); }
};
using Handle = std::unique_ptr<gprelm_model, Release>;
using Settings = std::unique_ptr<gprelm_options, Release>;

inline void expect_ok(gprelm_status status) { EXPECT_EQ(status, GPRELM_OK) << gprelm_last_error(); }

inline void expect_status(gprelm_status expected, const std::string& words, gprelm_status status) {
  const std::string message = gprelm_last_error();
  EXPECT_EQ(status, expected) << words << ": " << message;
  EXPECT_NE(message.find(words), std::string::npos) << words << ": " << message;
}

inline Settings settings_of(const std::map<std::string, std::string>& values) {
  gprelm_options* options = nullptr;
  expect_ok(gprelm_options_create(&options));
  for (const auto& [name, value] : values) {
    expect_ok(gprelm_options_set(options, name.c_str(), value.c_str()));
  }
  return Settings(options);
}

inline gprelm_view packed(const double* data, Index rows, Index cols) {
  return {data, rows, cols, 0, 0, GPRELM_FLOAT64, GPRELM_HOST};
}

inline gprelm_view packed(const HostMatrix& matrix) {
  return packed(matrix.values.data(), matrix.cols, matrix.rows);
}

inline gprelm_rows packed(const Table& table) {
  gprelm_rows rows{packed(table.x), packed(table.y), {}};
  if (!table.weights.empty()) rows.weights = packed(table.weights.data(), table.size(), 1);
  return rows;
}

inline Handle fit_in_c(const gprelm_rows& rows, const Settings& options) {
  gprelm_model* model = nullptr;
  expect_ok(gprelm_fit(&rows, options.get(), &model));
  return Handle(model);
}

inline Values predict_in_c(const Handle& model, const HostMatrix& x, int quantity, Index size,
                           const Settings& options = {}) {
  Values values(size, -1);
  const gprelm_view view = packed(x);
  const gprelm_output output{quantity, values.data(), size};
  expect_ok(gprelm_predict(model.get(), &view, options.get(), &output, 1));
  return values;
}

inline double number_in_c(const Handle& model, const char* name) {
  double value = -1;
  expect_ok(gprelm_model_numbers(model.get(), name, &value, 1));
  return value;
}

inline std::string text_in_c(const Handle& model, const char* name) {
  const char* text = nullptr;
  expect_ok(gprelm_model_text(model.get(), name, &text));
  return text == nullptr ? "null" : text;
}

class CApi : public testing::Test {
 protected:
  void expect_alike(const Handle& from_c, const Model& expected) const {
    EXPECT_EQ(predict_in_c(from_c, fresh, GPRELM_MEAN, fresh.cols),
              expected.predict(fresh.table()));
  }

  Table table = friedman(150);
  HostMatrix fresh = uniform(5, 7, 3, -0.1, 1.1);
  gprelm_rows rows = packed(table);
  gprelm_view x = packed(fresh);
  Settings small = settings_of({{"layer", "random"}, {"hidden", "20"}, {"sigma", "0.01"}});
  Handle handle = fit_in_c(rows, small);
  Model model = fit(table.rows(), random_layer(20, 0.01));
  gprelm_model* made = nullptr;
};

}  // namespace gprelm::test::in_c
