// update, fit_like and merge.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

Table part(const Table& table, Index first, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return table.take(rows);
}

Table sorted_by_input(const Table& table) {
  std::vector<Index> rows(table.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](Index row) { return table.x(0, row); });
  return table.take(rows);
}

Model reloaded(const Model& model) { return Model::from_bytes(model.to_bytes()); }

class Updates : public EveryBackend {
 protected:
  /// Every part fitted with these has the same scaling and layer.
  static FitOptions fixed(Method method, std::optional<double> sigma, Index nodes = 24) {
    return {.method = method,
            .layer = Layer::random,
            .hidden = nodes,
            .sigma = sigma,
            .scale = Scale::none,
            .compute = compute()};
  }

  /// Means, calibrated bounds and the evidence, relative to targets that span about 30.
  void expect_same(const Model& got, const Model& whole, double tolerance) const {
    EXPECT_EQ(got.info().rows, whole.info().rows);
    EXPECT_NEAR(got.info().sigma, whole.info().sigma, 1e-12 * whole.info().sigma);
    EXPECT_EQ(got.info().calibration_rows, whole.info().calibration_rows);
    EXPECT_LE(largest_difference(got.predict(points.table()), whole.predict(points.table())),
              tolerance);
    if (!whole.info().has_variance) return;
    EXPECT_LE(largest_difference(predict(got, points).upper, predict(whole, points).upper),
              100 * tolerance + 1e-5);
    EXPECT_NEAR(got.info().log_marginal_likelihood, whole.info().log_marginal_likelihood, 0.01);
  }

  HostMatrix points = uniform(5, 30, 9);
};
ON_EVERY_BACKEND(Updates);

TEST_P(Updates, SortedRowsInUnevenPartsEqualOneFit) {
  const Table table = sorted_by_input(friedman(500));
  for (const Method method : {Method::correlation, Method::elm}) {
    const FitOptions options = fixed(method, 0x1p-5);
    Model model = fit(part(table, 0, 1).rows(), options);
    EXPECT_EQ(model.info().solver, "dual");
    model = reloaded(update(reloaded(model), part(table, 1, 7).rows(), {compute()}));
    model = update(model, part(table, 8, 0).rows(), {compute()});
    model = update(model, part(table, 8, 492).rows(), {compute()});
    expect_same(model, fit(table.rows(), options), 1e-9);
  }
}

TEST_P(Updates, MergedShardsEqualOneFitAtEverySigma) {
  Table table = sorted_by_input(friedman(600));
  table.weights = uniform(1, 600, 3, 0.5, 2).values;
  for (const auto& [method, sigma, tolerance] :
       {std::tuple<Method, std::optional<double>, double>{Method::correlation, 0x1p-25, 1e-5},
        {Method::correlation, 0.5, 1e-9},
        {Method::correlation, {}, 1e-5},
        {Method::elm, {}, 1e-5},
        {Method::elm, 0, 1e-5}}) {
    const FitOptions options = fixed(method, sigma);
    const Model first = fit(part(table, 0, 100).rows(), options);
    const std::vector models{reloaded(fit_like(first, part(table, 100, 3).rows(), {compute()})),
                             fit(part(table, 103, 297).rows(), options), reloaded(first),
                             fit_like(first, part(table, 400, 200).rows(), {compute()})};
    SCOPED_TRACE(sigma.value_or(-1));
    expect_same(merge(models, {compute()}), fit(table.rows(), options), tolerance);
  }
}

TEST_P(Updates, ASourceIsReadOnceWhateverItsChunks) {
  // More rows than are kept, in chunks on both sides of the size at which whitening starts.
  const Table table = sorted_by_input(friedman(on_double() ? 9000 : 20000));
  const FitOptions options = fixed(Method::correlation, 0x1p-20, 12);
  const Table rest = part(table, 50, table.size() - 50);
  Chunks chunks(rest, {4200, 0, 3, 4100});
  expect_same(update(fit(table.first(50).rows(), options), chunks, {compute()}),
              fit(table.rows(), options), 1e-6);
  EXPECT_EQ(chunks.passes, 1);
}

/// The textbook Gaussian process, by a long-double Cholesky factor of the N x N matrix. It takes
/// only the covariance function and the target's scaling from `prior`.
class TextbookProcess {
 public:
  TextbookProcess(const Model& prior, const Table& table, double sigma)
      : prior_(prior), x_(table.x), target_(prior.schema().targets.front()) {
    const Values covariance = covariance_with(table.x);
    const std::size_t n = table.size();
    for (std::size_t i = 0; i < n; ++i) {
      Row row = forward(std::span(covariance).subspan(i * n, i));
      row.push_back(
          std::sqrt(covariance[i * n + i] + sigma * sigma / table.weights[i] - dot(row, row)));
      factor_.push_back(std::move(row));
    }
    Values scaled = table.y.values;
    for (double& y : scaled) y = (y - target_.offset) / target_.scale;
    whitened_ = forward(scaled);
  }

  [[nodiscard]] Values mean(const HostMatrix& x) const {
    const Values covariance = covariance_with(x);
    Values means;
    for (Index row = 0; row < x.cols; ++row) {
      const Row v = forward(std::span(covariance).subspan(row * x_.cols, x_.cols));
      means.push_back(static_cast<double>(target_.offset + target_.scale * dot(v, whitened_)));
    }
    return means;
  }

 private:
  using Row = std::vector<long double>;

  static long double dot(const Row& shorter, const Row& other) {
    return std::inner_product(shorter.begin(), shorter.end(), other.begin(), 0.0L);
  }

  /// Solves with as many of the factor's rows as `right` has values.
  [[nodiscard]] Row forward(std::span<const double> right) const {
    Row solved;
    for (std::size_t i = 0; i < right.size(); ++i) {
      solved.push_back((right[i] - dot(solved, factor_[i])) / factor_[i][i]);
    }
    return solved;
  }

  [[nodiscard]] Values covariance_with(const HostMatrix& x) const {
    Values values(static_cast<std::size_t>(x.cols * x_.cols));
    prior_.kernel_matrix(x.table(), x_.table(), values);
    return values;
  }

  Model prior_;
  HostMatrix x_;
  Column target_;
  std::vector<Row> factor_;
  Row whitened_;
};

TEST_P(Updates, AGrownModelsUpdateIsTheTextbookProcessOfAllItsRows) {
  Table table = friedman(400, 1, 0.3);
  table.weights = uniform(1, 400, 3, 0.5, 2).values;
  const Model base = fit(table.first(250).rows(),
                         {.hidden = 60, .compute = compute(), .precision = Precision::float64});
  ASSERT_EQ(base.info().layer, "grown");
  const Model updated = update(reloaded(base), part(table, 250, 150).rows(), {compute()});
  const Values expected = TextbookProcess(base, table, updated.info().sigma).mean(points);
  EXPECT_LE(largest_difference(updated.predict(points.table()), expected), 1e-6);
  EXPECT_GT(largest_difference(base.predict(points.table()), expected), 0.01);
}

TEST(Merging, AGrownModelsIntervalsFollowShardsOfUnevenNoise) {
  // The noise is not a function of the inputs, so only the shards' shares can set the bounds.
  const Model base = fit(friedman(3000, 1, 0.3).rows(), {.hidden = 100});
  const Table loud = friedman(1000, 2, 3);
  const Model merged = merge(std::vector{base, fit_like(base, loud.rows())});
  const Model updated = update(base, loud.rows());
  EXPECT_LE(largest_difference(predict(merged, loud.x).upper, predict(updated, loud.x).upper),
            1e-6);
  EXPECT_GT(merged.info().sigma, 2 * base.info().sigma);
  for (const double level : {0.5, 0.9}) {
    const double quiet = *score(merged, friedman(4000, 3, 0.3).rows(), {.level = level}).coverage;
    const double noisy = *score(merged, friedman(4000, 4, 3).rows(), {.level = level}).coverage;
    // Three standard errors of about 800 calibration rows.
    EXPECT_NEAR(0.75 * quiet + 0.25 * noisy, level, 3 * std::sqrt(level * (1 - level) / 800));
  }
}

TEST(Merging, RowsThatShapedTheLayerDoNotCalibrateIt) {
  const Table table = friedman(1000);
  const Model base = fit(table.rows(), {.hidden = 100});
  const Model again = merge(std::vector{fit_like(base, part(table, 0, 400).rows()),
                                        fit_like(base, part(table, 400, 600).rows())});
  EXPECT_LE(again.info().calibration_rows, base.info().calibration_rows);
  EXPECT_GT(again.info().calibration_rows, base.info().calibration_rows * 3 / 4);
}

TEST(Merging, RepeatsOfTheFirstRowsNeitherCalibrateNorCostCalibrationRows) {
  const Table table = friedman(600);
  const Model base = fit(table.rows(), {.hidden = 100});
  const Index calibration_rows = base.info().calibration_rows;
  int warned = 0;
  for (Index first = 0; first < 12; first += 2) {
    const Model like = fit_like(base, part(table, first, 2).rows());
    warned += like.info().warnings.empty() ? 0 : 1;
    const Index kept = merge(std::vector{base, reloaded(like)}).info().calibration_rows;
    EXPECT_LE(kept, calibration_rows);
    EXPECT_GT(kept, calibration_rows * 3 / 4);
  }
  EXPECT_GT(warned, 0);
}

TEST(Merging, ALargeShardThatHoldsTheShapingRowsCountsByItsSize) {
  const Table quiet = friedman(25000, 1, 0.3);
  const Model base = fit(quiet.first(600).rows(), {.hidden = 100});
  const Model merged = merge(
      std::vector{fit_like(base, quiet.rows()), fit_like(base, friedman(25000, 2, 3).rows())});
  const double coverage = (*score(merged, friedman(4000, 3, 0.3).rows()).coverage +
                           *score(merged, friedman(4000, 4, 3).rows()).coverage) /
                          2;
  EXPECT_NEAR(coverage, 0.95, 0.012);
}

TEST(Merging, ClassesStayCalibratedAndANewOneIsRefused) {
  FitOptions options = random_layer(30, {});
  options.schema = class_schema();
  options.scale = Scale::none;
  Table table = sectors(600);
  const Model first = fit(table.first(100).rows(), options);
  const Table test = sectors(300, 2);
  EXPECT_NEAR(*score(update(first, part(table, 100, 500).rows()), test.rows()).log_loss,
              *score(fit(table.rows(), options), test.rows()).log_loss, 1e-6);
  table.y(0, 4) = 3;
  expect_error(Code::data, "row 5 has 3", [&] { update(first, table.rows()); });
}

TEST(Merging, CountsPassTwoToThe32) {
  const Table table = friedman(64);
  FitOptions options = random_layer(8, 1);
  Model model = fit_like(fit(table.rows(), options), table.rows());
  for (int doubling = 0; doubling < 28; ++doubling) model = merge(std::vector{model, model});
  EXPECT_EQ(reloaded(model).info().rows, Index{1} << 34);
  options.sigma = 0x1p-14;
  EXPECT_LE(largest_difference(model.predict(table.x.table()),
                               fit(table.rows(), options).predict(table.x.table())),
            1e-6);
}

TEST(Merging, PlainFitsWarnPastTheirBound) {
  const Table table = friedman(200);
  const Model plain = fit(table.rows(), random_layer(8, 0x1p-12));
  ASSERT_EQ(plain.info().route, "plain");
  const auto warnings = merge(std::vector{plain, plain}).info().warnings;
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_NE(warnings[0].find("digits"), std::string::npos);
  EXPECT_TRUE(update(plain, table.rows()).info().warnings.empty());
}

TEST(Merging, UnlikeModelsAreRefusedWithTheDifference) {
  const Table table = friedman(50);
  const FitOptions options = random_layer(8, 0.1);
  const Model first = fit(table.rows(), options);
  const auto refuses = [&](const std::string& words, const auto& change) {
    FitOptions other = options;
    change(other);
    const std::vector models{first, first, fit(table.rows(), other)};
    expect_error(Code::data, "model 3 differs from model 1 in " + words, [&] { merge(models); });
  };
  refuses("its method: elm, not correlation", [](FitOptions& o) { o.method = Method::elm; });
  refuses("its hidden nodes: 9, not 8", [](FitOptions& o) { o.hidden = 9; });
  refuses("its seed", [](FitOptions& o) { o.seed = 1; });
  refuses("sigma: auto, not 0.1", [](FitOptions& o) { o.sigma.reset(); });
  refuses("the scaling of \"x1\"", [](FitOptions& o) { o.scale = Scale::standard; });
  refuses("its layer's weights", [](FitOptions& o) { o.range = {-1, 1}; });
  refuses("the name of target 1", [](FitOptions& o) { o.schema.targets = {{.name = "cost"}}; });
  expect_error(Code::data, "no models", [] { merge({}); });
  expect_error(Code::data, "no rows", [&] { fit_like(first, table.first(0).rows()); });
  const Model kernel = fit(table.rows(), {.method = Method::rbf, .hidden = 5});
  expect_error(Code::option, "not to rbf", [&] { update(kernel, table.rows()); });
  expect_error(Code::option, "not to rbf", [&] { merge(std::vector{kernel, kernel}); });
}

}  // namespace
}  // namespace gprelm::test
