// The C API against the C++ one. tests/package/ calls it from C.

#include <cmath>
#include <map>

#include "support/c_api.hpp"

namespace gprelm::test::in_c {
namespace {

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

}  // namespace
}  // namespace gprelm::test::in_c
