// rbf, polynomial, elm and multilayer, each against a reference.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/process.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

bool finite(const Values& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// Two targets and uneven weights. Some rows come twice, and some inputs with other targets.
Table awkward(Index rows) {
  Table table{uniform(3, rows, 1), uniform(2, rows, 2, 0, 0.1), uniform(1, rows, 3, 0.5, 2).values};
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < 3 && row % 10 > 7; ++col) table.x(col, row) = table.x(col, row - 2);
    table.y(0, row) += std::sin(4 * table.x(0, row)) * table.x(1, row);
    table.y(1, row) += table.x(2, row);
    for (Index m = 0; m < 2 && row % 10 == 9; ++m) table.y(m, row) = table.y(m, row - 2);
  }
  return table;
}

class Methods : public EveryBackend {
 protected:
  /// On `layer`, with nothing scaled.
  [[nodiscard]] FitOptions own(FitOptions options) const {
    options.layer_weights = View::col_major(layer.values.data(), layer.rows, layer.cols);
    options.scale = Scale::none;
    options.compute = compute();
    return options;
  }

  [[nodiscard]] Vectors hidden(const HostMatrix& x) const {
    return sigmoid_layer(columns_of(x), columns_of(layer));
  }

  /// Also once saved and loaded, when a kernel's factor is made again.
  void expect_process(const Table& table, const FitOptions& options, const Covariance& covariance,
                      double tolerance) const {
    const Prediction expected =
        Process(covariance, hidden(table.x), table, *options.sigma).predict(hidden(points));
    const Model model = fit(table.rows(), own(options));
    EXPECT_EQ(model.info().jitter, 0);
    for (const Model& each : {model, Model::from_bytes(model.to_bytes())}) {
      const Prediction got = predict_paper(each, points, compute());
      EXPECT_LE(largest_difference(got.mean, expected.mean), tolerance);
      EXPECT_LE(largest_relative_difference(got.deviation, expected.deviation), 100 * tolerance);
    }
  }

  /// One of each method but `correlation`.
  [[nodiscard]] static std::vector<FitOptions> each_method(std::optional<double> sigma) {
    std::vector<FitOptions> all{{.method = Method::rbf, .hidden = 12, .lambda2 = 0.25},
                                {.method = Method::polynomial, .hidden = 12, .degree = 3},
                                {.method = Method::polynomial, .hidden = 12, .degree = 1},
                                {.method = Method::elm, .hidden = 12},
                                {.method = Method::multilayer, .layers = {6, 6, 12}}};
    for (FitOptions& options : all) {
      options.sigma = sigma;
      options.compute = compute();
    }
    return all;
  }

  HostMatrix layer = uniform(4, 15, 5, -3, 3);
  HostMatrix points = uniform(3, 20, 6);
};
ON_EVERY_BACKEND(Methods);

// The tolerances are a few hundred times 2^-52 times the condition number.

TEST_P(Methods, Rbf) {
  for (const double lambda2 : {0x1p-9, 1.0, 0x1p10}) {
    expect_process(awkward(70), {.method = Method::rbf, .sigma = 0.03, .lambda2 = lambda2},
                   rbf_covariance(lambda2), 1e-9);
  }
}

TEST_P(Methods, Polynomial) {
  for (const int degree : {1, 5, 100}) {
    Wide largest = 0;
    for (const Vector& h : hidden(awkward(70).x)) largest = std::max(largest, dot(h, h) + 1);
    const double sigma = 1e-3 * std::pow(static_cast<double>(largest), degree / 2.0);
    expect_process(awkward(70), {.method = Method::polynomial, .sigma = sigma, .degree = degree},
                   polynomial_covariance(degree), 1e-7);
  }
}

TEST_P(Methods, RidgeElmByEveryRoute) {
  const Table table = awkward(70);
  expect_process(table, {.method = Method::elm, .sigma = 0.1}, dot, 1e-9);
  expect_process(table, {.method = Method::elm, .sigma = 0.1, .solver = Solver::dual}, dot, 1e-9);
  expect_process(table, {.method = Method::elm, .sigma = 3e-4}, dot, 1e-7);
  EXPECT_EQ(fit(table.rows(), own({.method = Method::elm, .sigma = 3e-4})).info().route, "stable");
}

/// It is the limit of a small ridge. Repeated nodes, or few rows, leave many solutions, of which
/// that limit is the shortest.
TEST_P(Methods, PseudoInverse) {
  for (Index row = 0; row < layer.rows; ++row) layer(row, 3) = layer(row, 7);
  for (const Index rows : {7, 70}) {
    const Table table = awkward(rows);
    const Model model = fit(table.rows(), own({.method = Method::elm, .sigma = 0}));
    const Process limit(dot, hidden(table.x), table, 1e-6);
    EXPECT_LE(largest_difference(model.predict(points.table()), limit.predict(hidden(points)).mean),
              1e-5);
    EXPECT_FALSE(model.info().has_variance);
    EXPECT_EQ(model.rank(compute()), std::min<Index>(rows, 14));
    EXPECT_FALSE(score(model, table.rows()).coverage);
    expect_error(Code::option, "no variance", [&] { predict(model, points); });
    EXPECT_EQ(Model::from_bytes(model.to_bytes()).predict(points.table()),
              model.predict(points.table()));
  }
}

TEST_P(Methods, Multilayer) {
  Table table = awkward(70);
  table.x = uniform(3, 70, 1);
  const std::vector<Index> sizes{8, 8, 5, 20};
  Vectors train = columns_of(table.x);
  Vectors test = columns_of(points);
  for (const Vectors& nodes : autoencoder_layers(train, sizes, 7)) {
    train = sigmoid_layer(train, nodes);
    test = sigmoid_layer(test, nodes);
  }
  const Prediction expected = Process(dot, train, table, 0.05).predict(test);
  const Model model = fit(table.rows(), {.method = Method::multilayer,
                                         .sigma = 0.05,
                                         .seed = 7,
                                         .scale = Scale::none,
                                         .compute = compute(),
                                         .layers = sizes});
  const Prediction got = predict_paper(Model::from_bytes(model.to_bytes()), points, compute());
  EXPECT_LE(largest_difference(got.mean, expected.mean), 1e-7);
  EXPECT_LE(largest_relative_difference(got.deviation, expected.deviation), 1e-6);
  EXPECT_EQ(model.info().layers, sizes);
}

TEST_P(Methods, ThePapersGridsStayFinite) {
  const Table table = awkward(60);
  std::vector<FitOptions> corners;
  for (const Index nodes : {10, 200}) {
    for (const double sigma : {0x1p-25, 0x1p21}) {
      corners.push_back(
          {.method = Method::rbf, .hidden = nodes, .sigma = sigma, .lambda2 = 0x1p-9});
      corners.push_back(
          {.method = Method::rbf, .hidden = nodes, .sigma = sigma, .lambda2 = 0x1p10});
      corners.push_back({.method = Method::polynomial, .hidden = nodes, .sigma = sigma});
      corners.push_back(
          {.method = Method::polynomial, .hidden = nodes, .sigma = sigma, .degree = 100});
    }
  }
  // 2,001^100 is past the largest double.
  corners.push_back({.method = Method::polynomial, .hidden = 2000, .sigma = 1, .degree = 100});
  const HostMatrix far = uniform(3, 8, 6, -50, 50);
  int jittered = 0;
  for (FitOptions& options : corners) {
    if (on_double() && options.hidden == 200) continue;
    options.compute = compute();
    const Model model = fit(table.rows(), options);
    for (const Prediction& p :
         {predict(model, far, {.compute = compute()}), predict_paper(model, far, compute())}) {
      EXPECT_TRUE(finite(p.mean) && finite(p.deviation) && finite(p.lower) && finite(p.upper));
    }
    const Info info = Model::from_bytes(model.to_bytes()).info();
    const auto reported = std::ranges::count_if(info.warnings, [](const std::string& warning) {
      return warning.find("jitter") != std::string::npos;
    });
    EXPECT_EQ(reported, info.jitter > 0 ? 1 : 0);
    jittered += info.jitter > 0 ? 1 : 0;
  }
  EXPECT_GT(jittered, 0);
}

TEST_P(Methods, UnsetSettingsAreTheMostLikely) {
  const Table table = make_table(60, 3, 1, [](const double* x, Random& random) {
    return std::sin(5 * x[0]) * x[1] + 0.05 * random.normal();
  });
  const Vectors h = hidden(table.x);
  const Info rbf = fit(table.rows(), own({.method = Method::rbf})).info();
  EXPECT_NEAR(rbf.log_marginal_likelihood,
              Process(rbf_covariance(rbf.lambda2), h, table, rbf.sigma).evidence(), 1e-6);
  const Info polynomial = fit(table.rows(), own({.method = Method::polynomial})).info();
  EXPECT_NEAR(polynomial.log_marginal_likelihood,
              Process(polynomial_covariance(5), h, table, polynomial.sigma).evidence(), 1e-6);
  const Info half = fit(table.rows(), own({.method = Method::rbf, .sigma = 0.25})).info();
  // The candidates are a factor of 2 apart.
  for (int power = -12; power <= 12; power += 2) {
    const double value = std::ldexp(1.0, power);
    EXPECT_GT(polynomial.log_marginal_likelihood + 1,
              Process(polynomial_covariance(5), h, table, value).evidence());
    EXPECT_GT(half.log_marginal_likelihood + 0.01,
              Process(rbf_covariance(value), h, table, 0.25).evidence());
    for (const double sigma : {0.003, 0.01, 0.03, 0.1, 0.3}) {
      EXPECT_GT(rbf.log_marginal_likelihood + 1,
                Process(rbf_covariance(value), h, table, sigma).evidence());
    }
  }
}

TEST_P(Methods, RankAndCondition) {
  Table table = awkward(40);
  table.weights.clear();
  layer = uniform(4, 6, 5, -3, 3);
  const Vectors h = hidden(table.x);
  const auto check = [&](FitOptions options, const Covariance& covariance) {
    Vectors matrix(h.size());
    for (std::size_t i = 0; i < h.size(); ++i) {
      for (const Vector& other : h) matrix[i].push_back(covariance(h[i], other));
    }
    const Vector values = eigenvalues(matrix);
    for (const double sigma : {0x1p-25, 0x1p-18, 0x1p-3}) {
      options.sigma = sigma;
      const Model model = fit(table.rows(), own(options));
      const Wide largest = values.front() + sigma * sigma;
      const auto rank = std::ranges::count_if(
          values, [&](Wide value) { return value + sigma * sigma > 40 * DBL_EPSILON * largest; });
      EXPECT_EQ(model.rank(compute()), rank) << model.info().method << ' ' << sigma;
      EXPECT_EQ(rank < 40, sigma == 0x1p-25);
      if (model.info().jitter > 0) continue;
      EXPECT_NEAR(model.info().condition * sigma * sigma / static_cast<double>(largest), 1, 0.1);
    }
  };
  check({.method = Method::rbf, .lambda2 = 0.5}, rbf_covariance(0.5));
  check({.method = Method::polynomial, .degree = 1}, polynomial_covariance(1));
  check({.method = Method::elm}, dot);
  check({.method = Method::elm, .solver = Solver::dual}, dot);

  // Z has one dimension less than there are nodes, and the constant adds one.
  for (const Solver solver : {Solver::primal, Solver::dual}) {
    EXPECT_EQ(
        fit(table.rows(), own({.sigma = 0x1p-25, .normalize = false, .solver = solver})).rank(), 6);
  }
  // A narrow kernel on distinct rows is close to the identity, whatever sigma is.
  const Model narrow = fit(table.first(8).rows(),
                           own({.method = Method::rbf, .sigma = 0x1p-25, .lambda2 = 0x1p-16}));
  EXPECT_LT(narrow.info().condition, 2);
  EXPECT_EQ(narrow.rank(compute()), 8);
}

TEST_P(Methods, GradientsMatchDifferences) {
  constexpr double step = 1e-4;
  for (const FitOptions& options : each_method(0.05)) {
    const Model model = fit(awkward(50).rows(), options);
    Values gradient(std::size_t{20} * 2 * 3);
    model.predict(points.table(), {.gradient = gradient}, {.compute = compute()});
    for (Index input = 0; input < 3; ++input) {
      HostMatrix up = points;
      HostMatrix down = points;
      for (Index row = 0; row < 20; ++row) up(input, row) += step;
      for (Index row = 0; row < 20; ++row) down(input, row) -= step;
      const Values above = model.predict(up.table());
      const Values below = model.predict(down.table());
      for (Index at = 0; at < 40; ++at) {
        ASSERT_NEAR(gradient[3 * at + input], (above[at] - below[at]) / (2 * step), 1e-4)
            << model.info().method;
      }
    }
  }
}

TEST_P(Methods, CovarianceHasTheDeviationsOnItsDiagonal) {
  for (Index col = 0; col < 3; ++col) points(col, 1) = points(col, 0);
  for (const FitOptions& options : each_method(0.05)) {
    const Model model = fit(awkward(50).rows(), options);
    Values deviation(40);
    Values covariance(std::size_t{2} * 20 * 20);
    model.predict(points.table(), {.function_deviation = deviation, .covariance = covariance},
                  {.compute = compute()});
    for (Index row = 0; row < 20; ++row) {
      EXPECT_NEAR(std::sqrt(covariance[21 * row]) / deviation[2 * row], 1, 1e-6);
    }
    EXPECT_NEAR(covariance[1] / covariance[0], 1, 1e-6) << model.info().method;
  }
}

/// The estimate comes from the factor's inverse, or from leverages; here it is checked by refits.
TEST_P(Methods, TheEstimatedErrorIsThatOfRefits) {
  Table table = awkward(29).first(29);
  table.y = uniform(1, 29, 4);
  table.weights.clear();
  const Vectors h = hidden(table.x);
  double squares = 0;
  Values residuals;
  for (Index out = 0; out < table.size(); ++out) {
    std::vector<Index> others;
    for (Index row = 0; row < table.size(); ++row) {
      if (row != out) others.push_back(row);
    }
    const Table rest = table.take(others);
    const Process refit(rbf_covariance(0.5), hidden(rest.x), rest, 0.01);
    residuals.push_back(table.y(0, out) - refit.predict({h[out]}).mean[0]);
    squares += residuals.back() * residuals.back();
  }
  const Model model =
      fit(table.rows(), own({.method = Method::rbf, .sigma = 0.01, .lambda2 = 0.5}));
  EXPECT_NEAR(model.info().estimated_error[0], std::sqrt(squares / 29), 1e-8);
  EXPECT_LE(largest_difference(model.leave_one_out(table.rows(), compute()), residuals), 1e-6);
}

TEST_P(Methods, RepeatedRowsGiveTheirGroupMeans) {
  Table table{{3, 300}, uniform(1, 300, 2)};
  Values means(3);
  for (Index row = 0; row < 300; ++row) {
    for (Index col = 0; col < 3; ++col) table.x(col, row) = points(col, row % 3);
    table.y(0, row) += static_cast<double>(row % 3);
    means[row % 3] += table.y(0, row) / 100;
  }
  for (const double sigma : {1e-4, 0.0}) {
    for (const FitOptions& options : each_method(sigma)) {
      if (sigma == 0 && (options.lambda2 || options.degree)) {
        expect_error(Code::option, "sigma is 0", [&] { fit(table.rows(), options); });
        continue;
      }
      const Model model = fit(table.rows(), options);
      EXPECT_LE(largest_difference(model.predict(table.first(3).x.table()), means), 1e-3)
          << model.info().method;
    }
  }
}

TEST_P(Methods, VariancesOfALowPolynomialAreNeverNegative) {
  Table table{{1, 40}, {1, 40}};
  for (Index row = 0; row < 40; ++row) {
    table.x(0, row) = static_cast<double>(row) / 19.5 - 1;
    table.y(0, row) = std::pow(table.x(0, row), 3);
  }
  const Model model = fit(table.rows(), {.method = Method::polynomial,
                                         .hidden = 2,
                                         .sigma = 1e-5,
                                         .compute = compute(),
                                         .degree = 2});
  for (const Prediction& p : {predict_paper(model, table.x, compute()),
                              predict(model, table.x, {.compute = compute()})}) {
    EXPECT_TRUE(finite(p.deviation));
    EXPECT_GE(std::ranges::min(p.deviation), 0);
  }
}

TEST_P(Methods, OneRowOrAConstantTargetGivesTheConstant) {
  for (const Index rows : {1, 30}) {
    const Table table{uniform(3, rows, 1), {1, rows, 7}};
    std::vector<FitOptions> all = each_method({});
    all.push_back({.method = Method::rbf, .hidden = 12, .compute = compute()});
    for (const FitOptions& options : all) {
      const Prediction p =
          predict(Model::from_bytes(fit(table.rows(), options).to_bytes()), points);
      EXPECT_LE(largest_difference(p.mean, Values(20, 7)), 1e-9);
      EXPECT_TRUE(finite(p.deviation));
    }
  }
}

TEST_P(Methods, WeightsArePrecisionsAndUnitsDoNotMatter) {
  Table table = awkward(30);
  table.weights.clear();
  for (Index row = 0; row < 30; ++row) table.y(1, row) = 1000 * table.y(0, row) + 5;
  // The same rows in other units and much heavier, and a wild one of weight 0.
  std::vector<Index> rows(31);
  std::iota(rows.begin(), rows.end() - 1, 0);
  Table heavy = table.take(rows);
  heavy.weights.assign(30, 1e10);
  heavy.weights.push_back(0);
  heavy.y(0, 30) = 1e9;
  HostMatrix tiny = points;
  for (HostMatrix* x : {&heavy.x, &tiny}) {
    for (Index row = 0; row < x->cols; ++row) (*x)(1, row) *= 1e-18;
  }
  tiny(0, 19) = 1e12;
  for (FitOptions options : each_method(std::sqrt(1e-3))) {
    const Prediction plain = predict(fit(table.rows(), options), points);
    EXPECT_NEAR(plain.deviation[1] / plain.deviation[0], 1000, 1e-3);
    options.sigma = std::sqrt(1e7);
    const Values mean = fit(heavy.rows(), options).predict(tiny.table());
    EXPECT_LE(largest_difference(std::span(mean).first(38), std::span(plain.mean).first(38)), 1e-4);
  }
}

}  // namespace
}  // namespace gprelm::test
