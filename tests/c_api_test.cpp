// The C API against the C++ one. tests/package/ calls it from C.

#include <cmath>
#include <limits>
#include <map>
#include <thread>

#include "gprelm/gprelm.h"
#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

struct Release {
  void operator()(gprelm_model* model) const { gprelm_model_free(model); }
  void operator()(gprelm_options* options) const { gprelm_options_free(options); }
};
using Handle = std::unique_ptr<gprelm_model, Release>;
using Settings = std::unique_ptr<gprelm_options, Release>;

void expect_ok(gprelm_status status) { EXPECT_EQ(status, GPRELM_OK) << gprelm_last_error(); }

void expect_status(gprelm_status expected, const std::string& words, gprelm_status status) {
  const std::string message = gprelm_last_error();
  EXPECT_EQ(status, expected) << words << ": " << message;
  EXPECT_NE(message.find(words), std::string::npos) << words << ": " << message;
}

Settings settings_of(const std::map<std::string, std::string>& values) {
  gprelm_options* options = nullptr;
  expect_ok(gprelm_options_create(&options));
  for (const auto& [name, value] : values) {
    expect_ok(gprelm_options_set(options, name.c_str(), value.c_str()));
  }
  return Settings(options);
}

gprelm_view packed(const double* data, Index rows, Index cols) {
  return {data, rows, cols, 0, 0, GPRELM_FLOAT64, GPRELM_HOST};
}

gprelm_view packed(const HostMatrix& matrix) {
  return packed(matrix.values.data(), matrix.cols, matrix.rows);
}

gprelm_rows packed(const Table& table) {
  gprelm_rows rows{packed(table.x), packed(table.y), {}};
  if (!table.weights.empty()) rows.weights = packed(table.weights.data(), table.size(), 1);
  return rows;
}

Handle fit_in_c(const gprelm_rows& rows, const Settings& options) {
  gprelm_model* model = nullptr;
  expect_ok(gprelm_fit(&rows, options.get(), &model));
  return Handle(model);
}

Values predict_in_c(const Handle& model, const HostMatrix& x, int quantity, Index size,
                    const Settings& options = {}) {
  Values values(size, -1);
  const gprelm_view view = packed(x);
  const gprelm_output output{quantity, values.data(), size};
  expect_ok(gprelm_predict(model.get(), &view, options.get(), &output, 1));
  return values;
}

double number_in_c(const Handle& model, const char* name) {
  double value = -1;
  expect_ok(gprelm_model_numbers(model.get(), name, &value, 1));
  return value;
}

std::string text_in_c(const Handle& model, const char* name) {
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

TEST_F(CApi, EveryOptionReachesTheFit) {
  table.weights = uniform(1, table.size(), 5).values;
  const std::vector<std::pair<std::map<std::string, std::string>, FitOptions>> cases = {
      {{{"hidden", "12"}, {"sigma", "auto"}, {"seed", "18446744073709551615"}, {"threads", "1"}},
       {.hidden = 12, .seed = ~std::uint64_t{0}, .compute = {.threads = 1}}},
      {{{"layer", "random"}, {"range", "-2,3"}, {"normalize", "off"}, {"scale", "standard"}},
       {.layer = Layer::random, .range = {{-2, 3}}, .normalize = false, .scale = Scale::standard}},
      {{{"layer", "random"}, {"solver", "dual"}, {"hidden", "9"}, {"scale", "none"}},
       {.layer = Layer::random, .hidden = 9, .scale = Scale::none, .solver = Solver::dual}},
      {{{"layer", "random"}, {"hidden", "9"}, {"sigma", "0.3"}, {"precision", "fast"}},
       {.layer = Layer::random, .hidden = 9, .sigma = 0.3, .precision = Precision::fast}},
      {{{"hidden", "12"}, {"precision", "float64"}},
       {.hidden = 12, .precision = Precision::float64}},
      {{{"hidden", "12"}, {"nodes", "ridge,box"}, {"likelihood", "gaussian"}},
       {.hidden = 12,
        .nodes = {NodeKind::ridge, NodeKind::box},
        .likelihood = Likelihood::gaussian}},
      {{{"method", "rbf"}, {"lambda2", "3"}}, {.method = Method::rbf, .lambda2 = 3}},
      {{{"method", "polynomial"}, {"degree", "2"}}, {.method = Method::polynomial, .degree = 2}},
      {{{"method", "elm"}, {"hidden", "9"}, {"sigma", "0"}},
       {.method = Method::elm, .hidden = 9, .sigma = 0}},
      {{{"method", "multilayer"}, {"layers", "8,9"}},
       {.method = Method::multilayer, .layers = {8, 9}}}};
  for (const auto& [values, options] : cases) {
    SCOPED_TRACE(testing::PrintToString(values));
    const Handle from_c = fit_in_c(packed(table), settings_of(values));
    const Model expected = fit(table.rows(), options);
    expect_alike(from_c, expected);
    const Info& info = expected.info();
    EXPECT_EQ(text_in_c(from_c, "method"), info.method);
    EXPECT_EQ(text_in_c(from_c, "solver"), info.solver);
    EXPECT_EQ(text_in_c(from_c, "layers"), info.layers.empty() ? "" : "8,9");
    EXPECT_EQ(text_in_c(from_c, "precision"), info.precision);
    EXPECT_EQ(text_in_c(from_c, "likelihood"), info.likelihood);
    EXPECT_EQ(number_in_c(from_c, "ridge_nodes"), info.ridge_nodes);
    EXPECT_EQ(number_in_c(from_c, "box_nodes"), info.box_nodes);
    EXPECT_EQ(number_in_c(from_c, "local_nodes"), info.local_nodes);
    EXPECT_EQ(number_in_c(from_c, "bits"), info.bits);
    EXPECT_EQ(number_in_c(from_c, "rounding_ridge"), info.rounding_ridge);
    EXPECT_EQ(number_in_c(from_c, "lambda2"), info.lambda2);
    EXPECT_EQ(number_in_c(from_c, "degree"), info.degree);
    EXPECT_EQ(number_in_c(from_c, "has_variance"), info.has_variance);
  }

  expect_ok(gprelm_options_set_number(small.get(), "sigma", 1.0 / 3));
  expect_ok(gprelm_options_set_number(small.get(), "hidden", 11));
  expect_alike(fit_in_c(packed(table), small), fit(table.rows(), random_layer(11, 1.0 / 3)));
  table.x(2, 9) = std::nan("");
  expect_status(GPRELM_ERROR_DATA, "row 10 has NaN", gprelm_fit(&rows, small.get(), &made));
  expect_ok(gprelm_options_set_number(small.get(), "impute", 1));
  EXPECT_EQ(number_in_c(fit_in_c(rows, small), "rows"), 150);
}

TEST_F(CApi, ARandomLayerIsFastOnlyWhenAsked) {
  expect_ok(gprelm_options_set(small.get(), "sigma", "0.5"));
  const Handle exact = fit_in_c(rows, small);
  EXPECT_EQ(text_in_c(exact, "precision"), "float64");
  EXPECT_EQ(number_in_c(exact, "bits"), 0);

  expect_ok(gprelm_options_set(small.get(), "precision", "fast"));
  const Handle rounded = fit_in_c(rows, small);
  EXPECT_EQ(text_in_c(rounded, "precision"), "fast");
  EXPECT_GE(number_in_c(rounded, "bits"), 8);
  EXPECT_GT(number_in_c(rounded, "rounding_ridge"), 0);

  for (const auto step : {gprelm_update, gprelm_fit_like}) {
    expect_ok(step(exact.get(), &rows, nullptr, &made));
    EXPECT_EQ(text_in_c(Handle(made), "precision"), "float64");
    expect_ok(step(exact.get(), &rows, small.get(), &made));
    EXPECT_EQ(text_in_c(Handle(made), "precision"), "fast");
  }
}

TEST_F(CApi, PredictsEveryQuantity) {
  const Index n = fresh.cols;
  const Prediction paper =
      predict(model, fresh, {.interval = Interval::paper, .level = 0.8, .compute = {}});
  const Settings options = settings_of({{"interval", "paper"}, {"level", "0.8"}});
  EXPECT_EQ(predict_in_c(handle, fresh, GPRELM_DEVIATION, n, options), paper.deviation);
  EXPECT_EQ(predict_in_c(handle, fresh, GPRELM_LOWER, n, options), paper.lower);
  EXPECT_EQ(predict_in_c(handle, fresh, GPRELM_UPPER, n), predict(model, fresh).upper);
  EXPECT_EQ(predict_in_c(handle, fresh, GPRELM_NOVEL, n),
            Values(paper.novel.begin(), paper.novel.end()));
  EXPECT_GT(paper.novel_fraction(), 0);

  std::array expected{Values(n), Values(n * n), Values(n * 5)};
  std::array got = expected;
  model.predict(
      fresh.table(),
      {.function_deviation = expected[0], .covariance = expected[1], .gradient = expected[2]});
  const std::array outputs{gprelm_output{GPRELM_GRADIENT, got[2].data(), n * 5},
                           gprelm_output{GPRELM_FUNCTION_DEVIATION, got[0].data(), n},
                           gprelm_output{GPRELM_COVARIANCE, got[1].data(), n * n}};
  expect_ok(gprelm_predict(handle.get(), &x, nullptr, outputs.data(), 3));
  EXPECT_EQ(got, expected);
}

TEST_F(CApi, ATransformedExportGivesQuantiles) {
  Table prices = friedman(200);
  for (double& y : prices.y.values) y = std::exp(y / 5);
  const Handle whole = fit_in_c(
      packed(prices), settings_of({{"layer", "random"}, {"hidden", "20"}, {"transform", "log"}}));
  const Scratch scratch;
  const std::string path = scratch.path / "small";
  expect_ok(gprelm_model_export(whole.get(), path.c_str()));
  gprelm_model* loaded = nullptr;
  expect_ok(gprelm_model_load(path.c_str(), &loaded));
  const Handle small(loaded);
  EXPECT_EQ(text_in_c(small, "transform"), "log");
  EXPECT_LE(largest_relative_difference(predict_in_c(small, prices.x, GPRELM_QUANTILES, 200,
                                                     settings_of({{"quantiles", "0.975"}})),
                                        predict_in_c(whole, prices.x, GPRELM_UPPER, 200)),
            1e-4);
}

TEST_F(CApi, GivesThePapersMatrices) {
  Values expected(std::size_t{7} * 150);
  Values got = expected;
  model.kernel_matrix(fresh.table(), table.x.table(), expected);
  expect_ok(gprelm_kernel_matrix(handle.get(), &x, &rows.x, nullptr, got.data(), std::ssize(got)));
  EXPECT_EQ(got, expected);
  model.hidden_layer(fresh.table(), std::span(expected).first(140));
  expect_ok(gprelm_hidden_layer(handle.get(), &x, nullptr, got.data(), 140));
  EXPECT_EQ(got, expected);
  expect_status(GPRELM_ERROR_DATA, "not 7 x 7",
                gprelm_kernel_matrix(handle.get(), &x, nullptr, nullptr, got.data(), 50));
}

TEST_F(CApi, DescribesAModel) {
  const Info& info = model.info();
  const std::map<std::string, double> numbers = {
      {"rows", 150},
      {"inputs", 5},
      {"outputs", 1},
      {"hidden", 20},
      {"sigma", 0.01},
      {"jitter", 0},
      {"condition", info.condition},
      {"log_marginal_likelihood", info.log_marginal_likelihood},
      {"calibration_rows", info.calibration_rows},
      {"estimated_error", info.estimated_error.at(0)}};
  for (const auto& [name, value] : numbers) {
    EXPECT_EQ(number_in_c(handle, name.c_str()), value) << name;
  }
  Values importance(5);
  expect_ok(gprelm_model_numbers(handle.get(), "importance", importance.data(), 5));
  EXPECT_EQ(importance, info.importance);
  EXPECT_EQ(text_in_c(handle, "layer") + text_in_c(handle, "route") + text_in_c(handle, "device"),
            "random" + info.route + "cpu");
}

TEST_F(CApi, PassesOnWarnings) {
  const Handle singular =
      fit_in_c(rows, settings_of({{"layer", "random"}, {"solver", "dual"}, {"sigma", "1e-12"}}));
  const std::string of_fit = gprelm_last_warnings();
  EXPECT_TRUE(of_fit.ends_with('\n')) << of_fit;
  EXPECT_EQ(of_fit, text_in_c(singular, "warnings"));
  EXPECT_STREQ(gprelm_last_warnings(), "");

  const Table few = table.first(4);
  predict_in_c(fit_in_c(packed(few), small), fresh, GPRELM_UPPER, fresh.cols);
  EXPECT_EQ(gprelm_last_warnings(),
            predict(fit(few.rows(), random_layer(20, 0.01)), fresh).warnings.at(0) + "\n");
}

TEST_F(CApi, ClassesAndTheirSchema) {
  const Table points = sectors(120);
  const std::array classes{"süd", "=1", ""};
  const gprelm_column target{"sector", classes.data(), 3};
  const gprelm_schema given{nullptr, 0, &target, 1};
  expect_ok(gprelm_options_set_schema(small.get(), &given));
  const Handle from_c = fit_in_c(packed(points), small);

  FitOptions options = random_layer(20, 0.01);
  options.schema = class_schema();
  std::vector<Index> label(120);
  Values probability(360);
  fit(points.rows(), options)
      .predict(points.x.table(), {.label = label, .probability = probability});
  EXPECT_EQ(predict_in_c(from_c, points.x, GPRELM_LABEL, 120), Values(label.begin(), label.end()));
  EXPECT_EQ(predict_in_c(from_c, points.x, GPRELM_PROBABILITY, 360), probability);

  gprelm_schema schema{};
  ASSERT_EQ(gprelm_model_schema(from_c.get(), &schema), GPRELM_OK);
  ASSERT_EQ(schema.input_count, points.x.rows);
  EXPECT_STREQ(schema.inputs[1].name, "x2");
  EXPECT_EQ(schema.inputs[1].category_count, 0);
  ASSERT_EQ(schema.target_count, 1);
  EXPECT_STREQ(schema.targets->name, "sector");
  ASSERT_EQ(schema.targets->category_count, 3);
  for (int code = 0; code < 3; ++code) {
    EXPECT_STREQ(schema.targets->categories[code], classes[code]);
  }
}

TEST_F(CApi, TakesColumnMajorFloats) {
  std::vector<float> columns;
  for (Index col = 0; col < 5; ++col) {
    for (Index row = 0; row < 150; ++row) columns.push_back(static_cast<float>(table.x(col, row)));
  }
  rows.x = {columns.data(), 150, 5, 1, 150, GPRELM_FLOAT32, GPRELM_HOST};
  expect_alike(
      fit_in_c(rows, small),
      fit({View::col_major(columns.data(), 150, 5), table.y.table()}, random_layer(20, 0.01)));
}

TEST_F(CApi, UpdatesAndMerges) {
  const Table more = friedman(60, 2);
  const gprelm_rows added = packed(more);
  expect_ok(gprelm_update(handle.get(), &added, nullptr, &made));
  expect_alike(Handle(made), update(model, more.rows()));

  expect_ok(gprelm_fit_like(handle.get(), &added, nullptr, &made));
  const Handle part(made);
  EXPECT_EQ(number_in_c(part, "rows"), 60);
  const std::array parts{handle.get(), part.get()};
  expect_ok(gprelm_merge(parts.data(), 2, nullptr, &made));
  expect_alike(Handle(made), merge(std::array{model, fit_like(model, more.rows())}));

  const Settings nowhere = settings_of({{"device", "abacus"}});
  expect_status(GPRELM_ERROR_OPTION, "abacus",
                gprelm_update(handle.get(), &added, nowhere.get(), &made));
  EXPECT_NE(gprelm_merge(nullptr, 0, nullptr, &made), GPRELM_OK);
  const Handle other = fit_in_c(added, small);
  const std::array unlike{handle.get(), other.get()};
  EXPECT_NE(gprelm_merge(unlike.data(), 2, nullptr, &made), GPRELM_OK);
}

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

TEST_F(CApi, SavesAndLoads) {
  const Scratch folder;
  const std::filesystem::path path = folder.path / "model.gprelm";
  expect_status(GPRELM_ERROR_FILE, "No such file", gprelm_model_load(path.c_str(), &made));
  expect_ok(gprelm_model_save(handle.get(), path.c_str()));
  expect_alike(handle, Model::load(path));
  expect_ok(gprelm_model_load(path.c_str(), &made));
  expect_alike(Handle(made), model);
  EXPECT_EQ(gprelm_model_save(handle.get(), (path / "below").c_str()), GPRELM_ERROR_FILE);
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
}  // namespace gprelm::test
