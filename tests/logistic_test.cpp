// The logistic likelihood.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/elements.hpp"
#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

class Logistic : public EveryBackend {};
ON_EVERY_BACKEND(Logistic);

/// At the mode, each class's sum of w (y - p) phi is sigma^2 times its coefficients. For `elm`, phi
/// is H.
TEST_P(Logistic, TheCoefficientsAreTheModeOfAllTheRows) {
  for (const Index classes : {2, 4}) {
    Table table = step_classes(500, classes);
    table.weights = uniform(1, table.size(), 3, 0, 2).values;
    FitOptions options = step_options(classes, compute());
    options.method = Method::elm;
    options.hidden = 12;
    options.range = {-2, 2};
    options.sigma = 0.5;
    options.likelihood = Likelihood::logistic;
    const Model model = fit(table.rows(), options);
    HostMatrix h(12, table.size());
    model.hidden_layer(table.x.table(), h.values);
    const Values p = output_of(model, table.x, &Outputs::probability, classes, compute());
    EXPECT_EQ(model.predict(table.x.table()).size(), p.size());
    EXPECT_LE(largest_difference(model.predict(table.x.table()), p), 1e-12);
    const HostMatrix coefficients = EditedFile(model).tensors.at("posterior.0.coefficients").values;
    for (Index at = 0; at < 12 * classes; ++at) {
      double pull = 0;
      for (Index row = 0; row < table.size(); ++row) {
        const Index output = at / 12;
        const double y = table.y(0, row) == static_cast<double>(output) ? 1 : 0;
        pull += table.weights[row] * (y - p[row * classes + output]) * h(at % 12, row);
      }
      // The search stops a little short. At coefficients of 0 these sums are in the tens.
      EXPECT_NEAR(pull, 0.25 * coefficients.values[at], 0.05) << classes;
    }
  }
}

TEST_P(Logistic, UpdatesAndMergesComeNearOneFitOfTheSameLayer) {
  for (const Index classes : {2, 4}) {
    const Table table = step_classes(2400, classes);
    const Table test = step_classes(1500, classes, 2);
    const Model first = Model::from_bytes(
        fit(table.first(600).rows(), small_mixed_layer(classes, compute())).to_bytes());
    const UpdateOptions how{.compute = compute()};
    const Table rest = rows_from(table, 600, 1800);
    const double expected = log_loss(fit_like(first, table.rows(), how), test);
    EXPECT_LT(expected, log_loss(first, test));
    Chunks once(rest, {700, 1});
    const Model updated = update(first, once, how);
    EXPECT_EQ(once.passes, 1);
    EXPECT_EQ(updated.info().rows, 2400);
    // So small a model has kept all its rows, and fits them again.
    EXPECT_NEAR(log_loss(updated, test), expected, 1e-6 * expected);
    EXPECT_NEAR(log_loss(merge(std::vector{first, fit_like(first, rest.rows(), how)}, how), test),
                expected, 0.03 * expected);
  }
}

TEST_P(Logistic, AModelThatHasNotKeptItsRowsIsThePriorOfItsUpdate) {
  for (const Index classes : {2, 3}) {
    const Table table = step_classes(9000, classes);
    const Table test = step_classes(1500, classes, 2);
    const UpdateOptions how{.compute = compute()};
    const Model layer = fit(table.first(600).rows(), small_mixed_layer(classes, on_cpu));
    const Model first = fit_like(layer, table.first(8500).rows(), how);
    const Model all = fit_like(layer, table.rows(), how);
    const Table rest = rows_from(table, 8500, 500);
    const Values expected = all.predict(test.x.table());
    const auto distance = [&](const Model& model) {
      const Values found = model.predict(test.x.table());
      double sum = 0;
      for (std::size_t at = 0; at < found.size(); ++at) sum += std::abs(found[at] - expected[at]);
      return sum;
    };
    // The shared curvature is exact only for two classes.
    EXPECT_LT(distance(update(first, rest.rows(), how)),
              (classes == 2 ? 0.3 : 0.7) * distance(first));
  }
}

TEST_P(Logistic, FeaturesThatCannotBeKeptGiveTheSameModel) {
  const Table table = step_classes(9000, 3);
  FitOptions options = step_options(3, compute());
  options.layer = Layer::random;
  options.hidden = 60;
  options.sigma = 0.01;
  options.likelihood = Likelihood::logistic;
  options.precision = Precision::float64;
  const HostMatrix x = steps(50, 2).x;
  const Values expected = fit(table.rows(), options).predict(x.table());
  options.compute.memory = Index{6} << 20;
  EXPECT_LE(largest_difference(fit(table.rows(), options).predict(x.table()), expected), 1e-6);
}

TEST(Probabilities, ThoseOfUninformedClassesAreTheirFrequencies) {
  const Table table = make_table(6000, 2, 1, [](const double* /*x*/, Random& random) {
    const double drawn = random.uniform();
    return drawn < 0.7 ? 0 : (drawn < 0.985 ? 1 : 2);
  });
  const Model model = fit(table.rows(), {.schema = class_schema(), .hidden = 32});
  EXPECT_EQ(model.info().likelihood, "logistic");
  const Values p = output_of(model, uniform(2, 2000, 2), &Outputs::probability, 3);
  for (Index output = 0; output < 3; ++output) {
    const double frequency = static_cast<double>(std::ranges::count(table.y.values, output)) / 6000;
    EXPECT_NEAR(detail::summarise(View::row_major(p.data(), 2000, 3), {}, output, 0, 2000, 1).mean,
                frequency, 0.1 * frequency);
  }
}

TEST(Probabilities, ARareClassGetsItsRiskWhereThatIsHighest) {
  const auto risk = [](double x) { return 1 / (1 + std::exp(9 - 7 * x)); };
  const Table table = make_table(20000, 2, 1, [&](const double* x, Random& random) {
    return random.uniform() < risk(x[0]) ? 1 : 0;
  });
  const Model model = fit(table.rows(), {.schema = {.targets = {categories(2)}}, .hidden = 32});
  for (const double x : {0.6, 0.95}) {
    HostMatrix rows = uniform(2, 100, 2);
    for (Index row = 0; row < 100; ++row) rows(0, row) = x;
    const Values p = model.predict(rows.table());
    EXPECT_NEAR(
        std::log(detail::summarise(View::row_major(p.data(), 100, 2), {}, 1, 0, 100, 1).mean /
                 risk(x)),
        0, 0.4)
        << x;
  }
}

TEST(Probabilities, AClassFirstSeenInAnUpdateIsLearnt) {
  const Table table = sectors(2000);
  std::vector<Index> early;
  for (Index row = 0; row < 1000; ++row) {
    if (table.y(0, row) < 2) early.push_back(row);
  }
  const Model first = fit(table.take(early).rows(), {.schema = class_schema(), .hidden = 32});
  const Model updated = update(first, rows_from(table, 1000, 1000).rows());
  const Table test = sectors(2000, 2);
  EXPECT_GT(score(updated, test.rows()).accuracy.value(),
            score(first, test.rows()).accuracy.value() + 0.15);
}

TEST(Probabilities, ManyClassesAreToldApart) {
  const auto draw = [](std::uint64_t seed) {
    return make_table(2000, 2, seed, [](const double* x, Random& /*random*/) {
      return std::floor(7 * x[0]) * 7 + std::floor(7 * x[1]);
    });
  };
  const Model model = fit(draw(1).rows(), {.schema = {.targets = {categories(49)}}, .hidden = 64});
  EXPECT_GT(score(model, draw(2).rows()).accuracy.value(), 0.85);
}

TEST(Probabilities, TwoRowsForEachOfManyClassesSaySomething) {
  constexpr Index classes = 400;
  const HostMatrix centres = uniform(6, classes, 9);
  const auto draw = [&](std::uint64_t seed) {
    Table table{uniform(6, 2 * classes, seed, -0.05, 0.05), {1, 2 * classes}};
    for (Index row = 0; row < table.size(); ++row) {
      table.y(0, row) = static_cast<double>(row % classes);
      for (Index input = 0; input < 6; ++input)
        table.x(input, row) += centres(input, row % classes);
    }
    return table;
  };
  const Model model =
      fit(draw(1).rows(), {.schema = {.targets = {categories(classes)}}, .hidden = 32});
  EXPECT_LT(log_loss(model, draw(2)), 2);  // Even probabilities give 6.
}

TEST(Probabilities, AVastSigmaLeavesThemEven) {
  const Table table = sectors(200);
  const Model model = fit(
      table.rows(),
      {.schema = class_schema(), .hidden = 8, .sigma = 0x1p50, .likelihood = Likelihood::logistic});
  EXPECT_LE(largest_difference(model.predict(table.x.table()), Values(600, 1.0 / 3)), 1e-12);
}

TEST(Probabilities, ThePapersSettingsKeepLeastSquares) {
  const Table table = sectors(200);
  const FitOptions open{.schema = class_schema(), .hidden = 16};
  std::vector<FitOptions> settings(5, open);
  settings[0].likelihood = Likelihood::gaussian;
  settings[1].layer = Layer::random;
  settings[2].sigma = 0.1;
  settings[3].solver = Solver::dual;
  settings[4].method = Method::elm;
  for (const FitOptions& options : settings)
    EXPECT_EQ(fit(table.rows(), options).info().likelihood, "gaussian");
  expect_error(Code::data, "its likelihood", [&] {
    merge(std::vector{fit(table.rows(), open), fit(table.rows(), settings[0])});
  });
}

TEST(Probabilities, ALogisticLikelihoodThatCannotApplyIsRefused) {
  const auto refuses = [](const char* words, FitOptions options) {
    options.likelihood = Likelihood::logistic;
    expect_error(Code::option, words, [&] { fit(sectors(30).rows(), options); });
  };
  refuses("has no classes", {});
  refuses("not to rbf", {.schema = class_schema(), .method = Method::rbf});
  refuses("only the primal", {.schema = class_schema(), .solver = Solver::dual});
  refuses("needs a prior", {.schema = class_schema(), .method = Method::elm, .sigma = 0});
}

}  // namespace
}  // namespace gprelm::test
