// What the C API refuses, and how it says so.

#include <cmath>
#include <limits>
#include <thread>

#include "support/c_api.hpp"

namespace gprelm::test::in_c {
namespace {

TEST_F(CApi, EveryNullPointerIsNamed) {
  const auto named = [](const std::string& name, gprelm_status status) {
    expect_status(GPRELM_ERROR_ARGUMENT, name + " is a null pointer", status);
  };
  gprelm_model* const m = handle.get();
  gprelm_options* const o = small.get();
  gprelm_schema schema{};
  const char* text = nullptr;
  double value = 0;
  named("result", gprelm_options_create(nullptr));
  named("options", gprelm_options_set(nullptr, "seed", "1"));
  named("name", gprelm_options_set(o, nullptr, "1"));
  named("value", gprelm_options_set(o, "seed", nullptr));
  named("options", gprelm_options_set_number(nullptr, "seed", 1));
  named("name", gprelm_options_set_number(o, nullptr, 1));
  named("options", gprelm_options_set_schema(nullptr, &schema));
  named("schema", gprelm_options_set_schema(o, nullptr));
  named("rows", gprelm_fit(nullptr, o, &made));
  named("result", gprelm_fit(&rows, o, nullptr));
  named("model", gprelm_update(nullptr, &rows, o, &made));
  named("rows", gprelm_update(m, nullptr, o, &made));
  named("result", gprelm_update(m, &rows, o, nullptr));
  named("like", gprelm_fit_like(nullptr, &rows, o, &made));
  named("rows", gprelm_fit_like(m, nullptr, o, &made));
  named("result", gprelm_fit_like(m, &rows, o, nullptr));
  named("models", gprelm_merge(nullptr, 1, o, &made));
  named("one of the models", gprelm_merge(&made, 1, o, &made));
  named("result", gprelm_merge(&m, 1, o, nullptr));
  named("path", gprelm_model_load(nullptr, &made));
  named("result", gprelm_model_load("model.gprelm", nullptr));
  named("model", gprelm_model_save(nullptr, "model.gprelm"));
  named("path", gprelm_model_save(m, nullptr));
  named("model", gprelm_model_schema(nullptr, &schema));
  named("result", gprelm_model_schema(m, nullptr));
  named("model", gprelm_model_text(nullptr, "method", &text));
  named("name", gprelm_model_text(m, nullptr, &text));
  named("result", gprelm_model_text(m, "method", nullptr));
  named("model", gprelm_model_numbers(nullptr, "rows", &value, 1));
  named("name", gprelm_model_numbers(m, nullptr, &value, 1));
  named("values", gprelm_model_numbers(m, "rows", nullptr, 1));
  const gprelm_output lost{GPRELM_MEAN, nullptr, x.rows};
  named("model", gprelm_predict(nullptr, &x, o, nullptr, 0));
  named("x", gprelm_predict(m, nullptr, o, nullptr, 0));
  named("outputs", gprelm_predict(m, &x, o, nullptr, 1));
  named("an output's array", gprelm_predict(m, &x, o, &lost, 1));
  named("model", gprelm_hidden_layer(nullptr, &x, o, &value, 1));
  named("x", gprelm_hidden_layer(m, nullptr, o, &value, 1));
  named("values", gprelm_hidden_layer(m, &x, o, nullptr, 1));
  named("model", gprelm_kernel_matrix(nullptr, &x, &x, o, &value, 1));
  named("x", gprelm_kernel_matrix(m, nullptr, &x, o, &value, 1));
  named("values", gprelm_kernel_matrix(m, &x, &x, o, nullptr, 1));

  schema.input_count = 1;
  named("inputs", gprelm_options_set_schema(o, &schema));
  gprelm_column column{nullptr, nullptr, 1};
  schema.inputs = &column;
  named("categories", gprelm_options_set_schema(o, &schema));
  column.categories = &text;
  named("a category", gprelm_options_set_schema(o, &schema));
  for (gprelm_view* view : {&rows.weights, &rows.y, &rows.x}) {
    *view = packed(nullptr, 150, view == &rows.x ? 5 : 1);
    expect_status(GPRELM_ERROR_DATA, "null pointer", gprelm_fit(&rows, o, &made));
  }
  gprelm_options_free(nullptr);
  gprelm_model_free(nullptr);
}

TEST_F(CApi, WrongShapesAreRefusedAndWriteNothing) {
  Values room(64, -1);
  const auto ask = [&](const gprelm_view& view, int quantity, Index size, Index count = 1) {
    const gprelm_output output{quantity, room.data(), size};
    return gprelm_predict(handle.get(), &view, nullptr, std::array{output, output}.data(), count);
  };
  constexpr Index huge = std::numeric_limits<Index>::max() / 8;
  for (const Index size : {Index{0}, Index{6}, Index{8}, huge}) {
    for (const int quantity : {GPRELM_MEAN, GPRELM_NOVEL, GPRELM_COVARIANCE, GPRELM_GRADIENT}) {
      expect_status(GPRELM_ERROR_DATA, "has room for", ask(x, quantity, size));
    }
  }
  expect_status(GPRELM_ERROR_ARGUMENT, "count of -7", ask(x, GPRELM_MEAN, -7));
  expect_status(GPRELM_ERROR_ARGUMENT, "count of -1", ask(x, GPRELM_MEAN, 7, -1));
  expect_status(GPRELM_ERROR_ARGUMENT, "repeats", ask(x, GPRELM_MEAN, 7, 2));
  expect_status(GPRELM_ERROR_ARGUMENT, "quantity 0", ask(x, 0, 7));
  expect_status(GPRELM_ERROR_ARGUMENT, "quantity 14", ask(x, 14, 7));
  expect_status(GPRELM_ERROR_OPTION, "regression", ask(x, GPRELM_LABEL, 7));
  const auto changed = [&](auto field, int value) {
    gprelm_view view = x;
    view.*field = value;
    return ask(view, GPRELM_NOVEL, 7);
  };
  expect_status(GPRELM_ERROR_DATA, "4 columns, not 5", changed(&gprelm_view::cols, 4));
  expect_status(GPRELM_ERROR_DATA, "-1 rows", changed(&gprelm_view::rows, -1));
  expect_status(GPRELM_ERROR_DATA, "set both", changed(&gprelm_view::row_stride, 5));
  expect_status(GPRELM_ERROR_ARGUMENT, "type 2", changed(&gprelm_view::type, 2));
  expect_status(GPRELM_ERROR_ARGUMENT, "device -1", changed(&gprelm_view::device, -1));
  expect_status(GPRELM_ERROR_DEVICE, "cuda:99", changed(&gprelm_view::device, GPRELM_CUDA + 99));
  expect_status(GPRELM_ERROR_DATA, "5 values, not 4",
                gprelm_model_numbers(handle.get(), "importance", room.data(), 4));
  EXPECT_EQ(room, Values(64, -1));
  expect_ok(ask(packed(nullptr, 0, 5), GPRELM_MEAN, 0));

  made = handle.get();
  rows.y.rows = 149;
  expect_status(GPRELM_ERROR_DATA, "y has 149", gprelm_fit(&rows, nullptr, &made));
  EXPECT_EQ(made, nullptr);
  rows = {};
  EXPECT_EQ(gprelm_fit(&rows, nullptr, &made), GPRELM_ERROR_DATA);
}

TEST_F(CApi, BadOptionsAreNamedAndChangeNothing) {
  const auto refused = [&](const char* name, const char* value, const std::string& words) {
    expect_status(GPRELM_ERROR_OPTION, words, gprelm_options_set(small.get(), name, value));
  };
  refused("neurons", "5", "use one of method, layer, hidden");
  refused("nodes", "5", "one or more of ridge, box and local");
  refused("likelihood", "probit", "use one of auto, gaussian, logistic");
  refused("layer", "deep", "use one of grown, random");
  refused("precision", "float32", "use one of auto, float64, fast");
  for (const char* device : {"auto", "cuda:", "cuda:-1", "cuda:1x"}) {
    refused("output_device", device, "use cpu, cuda or cuda:N");
  }
  refused("hidden", "2.5", "whole number");
  refused("sigma", "0,5", "give a number");
  refused("sigma", "", "give a number");
  refused("seed", "-1", "from 0");
  refused("threads", "4294967297", "out of range");
  refused("range", "1", "LO,HI");
  refused("layers", "5,", "whole number");
  expect_alike(fit_in_c(rows, small), model);

  const auto fit_with = [&](const char* name, const char* value) {
    return gprelm_fit(&rows, settings_of({{name, value}}).get(), &made);
  };
  expect_status(GPRELM_ERROR_OPTION, "hidden is 0", fit_with("hidden", "0"));
  expect_status(GPRELM_ERROR_OPTION, "sigma is nan", fit_with("sigma", "nan"));
  expect_status(GPRELM_ERROR_OPTION, "threads is -1", fit_with("threads", "-1"));
  expect_status(GPRELM_ERROR_MEMORY, "bytes", fit_with("memory", "100"));
  const char* text = nullptr;
  expect_status(GPRELM_ERROR_OPTION, "use one of method",
                gprelm_model_text(handle.get(), "sigma", &text));
}

TEST(Concurrency, EachThreadHasItsOwnLastError) {
  gprelm_options_create(nullptr);
  std::jthread([] {
    EXPECT_STREQ(gprelm_last_error(), "");
    expect_status(GPRELM_ERROR_ARGUMENT, "model", gprelm_model_save(nullptr, "unused"));
  }).join();
  EXPECT_STREQ(gprelm_last_error(), "result is a null pointer");
  settings_of({});
  EXPECT_STREQ(gprelm_last_error(), "");
}

}  // namespace
}  // namespace gprelm::test::in_c
