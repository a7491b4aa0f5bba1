// cross_validate. With a fold for each row and a supplied layer, separate fits can repeat it.

#include <cmath>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

class Validating : public EveryBackend {
 protected:
  /// Checks every `stride`-th trial.
  void expect_separate_fits(ValidationOptions options, std::size_t stride = 1) const {
    options.fit.layer_weights = View::col_major(layer.values.data(), layer.rows, layer.cols);
    options.fit.compute = compute();
    options.folds = table.size();
    const Validation result = cross_validate(table.rows(), options);
    for (std::size_t at = 0; at < result.trials.size(); at += stride) {
      const Trial& trial = result.trials[at];
      FitOptions one = options.fit;
      one.compute = {};
      one.sigma = trial.sigma;
      one.lambda2 = trial.lambda2;
      one.degree = trial.degree;
      double train = 0;
      double test = 0;
      for (Index out = 0; out < table.size(); ++out) {
        std::vector<Index> others;
        for (Index row = 0; row < table.size(); ++row) {
          if (row != out) others.push_back(row);
        }
        const Model model = fit(table.take(others).rows(), one);
        train += *score(model, table.take(others).rows()).rmse / static_cast<double>(table.size());
        test += *score(model, table.take({out}).rows()).rmse / static_cast<double>(table.size());
      }
      EXPECT_NEAR(*trial.train.rmse, train, 1e-6) << at;
      EXPECT_NEAR(*trial.test.rmse, test, 1e-6 * test) << at;
      EXPECT_LE(*result.trials[result.best].test.rmse, *trial.test.rmse);
      EXPECT_GT(trial.train_seconds, 0);
      EXPECT_GT(trial.test_seconds, 0);
    }
  }

  Table table{uniform(2, 9, 1, -5, 20), uniform(2, 9, 2, 0, 50), uniform(1, 9, 3, 0.5, 2).values};
  HostMatrix layer = uniform(3, 6, 4, -3, 3);
};
ON_EVERY_BACKEND(Validating);

TEST_P(Validating, APrimalGridEqualsSeparateFits) {
  expect_separate_fits({.sigma = {0x1p-25, 0x1p-5, 4}});
  expect_separate_fits({.fit = {.method = Method::elm}, .sigma = {0, 0.1}});
  expect_separate_fits({.fit = {.solver = Solver::dual}, .sigma = {0.01, 0.1}});
  expect_separate_fits({});
}

TEST_P(Validating, AKernelGridEqualsSeparateFits) {
  expect_separate_fits({.fit = {.method = Method::rbf}, .sigma = {0.01, 1}, .lambda2 = {0.1, 2}});
  expect_separate_fits({.fit = {.method = Method::polynomial, .sigma = 0.5}, .degree = {2, 5}});
  if (!on_double()) expect_separate_fits({.fit = {.method = Method::rbf}, .sigma = {0.01, 1}});
}

TEST_P(Validating, ManySigmasShareAnEigendecomposition) {
  ValidationOptions options{.fit = {.method = Method::rbf, .lambda2 = 0.1}};
  for (int power = -25; power < 12; ++power) options.sigma.push_back(std::ldexp(1.0, power));
  expect_separate_fits(options, 6);
}

TEST(CrossValidation, TheGridsOrderAndTheThreadsChangeNothing) {
  const Table table = friedman(120);
  ValidationOptions options{.fit = {.layer = Layer::random, .compute = {.threads = 1}},
                            .folds = 3,
                            .repeats = 2,
                            .hidden = {5, 40},
                            .sigma = {0x1p-10, 100}};
  const Validation one = cross_validate(table.rows(), options);
  ASSERT_EQ(one.trials.size(), 4);
  EXPECT_EQ(one.best, 2);
  EXPECT_EQ(one.trials[2].hidden, 40);
  EXPECT_EQ(one.trials[2].sigma, 0x1p-10);
  EXPECT_EQ(one.trials[2].train.rows, 80);
  EXPECT_GT(one.trials[2].test_deviation, 0);
  EXPECT_LT(*one.trials[2].train.rmse, *one.trials[2].test.rmse);
  options.fit.compute.threads = 3;
  options.hidden = {40, 5};
  EXPECT_EQ(cross_validate(table.rows(), options).trials[0].test.rmse, one.trials[2].test.rmse);
  options.fit.seed = 1;
  EXPECT_NE(cross_validate(table.rows(), options).trials[0].test.rmse, one.trials[2].test.rmse);
}

/// Where the inputs tell nothing, a fold's accuracy is the share of its largest class.
TEST(CrossValidation, FoldsAreStratified) {
  Table table{{2, 100}, {1, 100}};
  for (Index row = 0; row < 100; ++row) table.x(0, row) = static_cast<double>(row * 37 % 100);
  for (Index row = 70; row < 100; ++row) table.y(0, row) = row < 90 ? 1 : 2;
  const Trial trial =
      cross_validate(
          table.rows(),
          {.fit = {.schema = class_schema(), .layer = Layer::random, .hidden = 4, .sigma = 10},
           .folds = 10,
           .repeats = 3})
          .trials[0];
  EXPECT_NEAR(*trial.test.accuracy, 0.7, 1e-12);
  EXPECT_NEAR(trial.test_deviation, 0, 1e-12);
}

TEST(CrossValidation, ItServesTheGrownLayerAndMultilayer) {
  const Table table = friedman(400);
  EXPECT_LT(*cross_validate(table.rows(), {.folds = 2, .hidden = {40}}).trials[0].test.rmse, 2);
  const ValidationOptions stacked{.fit = {.method = Method::multilayer}, .folds = 2};
  EXPECT_LT(*cross_validate(table.rows(), stacked).trials[0].test.rmse, 2.2);
}

TEST(CrossValidation, BadRequestsAreNamedAndItCanBeCancelled) {
  Table table = friedman(30);
  const auto refuses = [&](Code code, const std::string& words, const ValidationOptions& options) {
    expect_error(code, words, [&] { cross_validate(table.rows(), options); });
  };
  refuses(Code::option, "folds is 1", {.folds = 1});
  refuses(Code::option, "only 30 rows", {.folds = 31});
  refuses(Code::option, "repeats is 0", {.repeats = 0});
  refuses(Code::option, "lambda2 applies only", {.lambda2 = {1}});
  refuses(Code::option, "sigma is 0", {.sigma = {1, 0}});
  refuses(Code::option, "the grid has",
          {.hidden = std::vector<Index>(400, 1), .sigma = Values(400, 1)});
  ValidationOptions cancelled{.fit = random_layer(5, 1, {.threads = 2}), .repeats = 200};
  cancelled.fit.progress = [](const Progress& progress) { return progress.done < 3; };
  refuses(Code::cancelled, "cancelled", cancelled);
  table.x(1, 17) = std::nan("");
  refuses(Code::data, "row 18", {});
}

}  // namespace
}  // namespace gprelm::test
