// The other methods as users meet them: their defaults, their files, and the settings they refuse.

#include <cmath>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

TEST(EveryMethod, ItsDefaultsFitAndCover) {
  const Table train = friedman(1200);
  const Table test = friedman(3000, 2);
  const Table classes = sectors(300);
  const double possible =
      *score(fit(classes.rows(), {.schema = class_schema(), .hidden = 30}), sectors(1000, 2).rows())
           .accuracy;
  for (const Method method : {Method::rbf, Method::polynomial, Method::elm, Method::multilayer}) {
    const Model model = fit(train.rows(), {.method = method});
    const Scores scores = score(model, test.rows());
    // The noise is 1, and a straight line leaves 2.6.
    EXPECT_LT(*scores.rmse, 1.3) << model.info().method;
    EXPECT_NEAR(*scores.coverage, 0.95, 0.025) << model.info().method;
    EXPECT_NEAR(model.info().estimated_error[0] / *scores.rmse, 1, 0.1) << model.info().method;
    const Model classifier = fit(classes.rows(), {.schema = class_schema(), .method = method});
    EXPECT_GT(*score(classifier, sectors(1000, 2).rows()).accuracy, possible - 0.04);
  }
}

TEST(EveryMethod, MultilayerFitsAnEvenFunctionOfOneInput) {
  const Table table =
      make_table(200, 1, 1, [](const double* x, Random&) { return std::cos(12 * x[0] - 6); });
  EXPECT_LT(fit(table.rows(), {.method = Method::multilayer}).info().estimated_error[0], 0.01);
}

TEST(EveryMethod, JitterLeavesAMeanThatIsMoreThanRoundingError) {
  const Table table = make_table(600, 2, 1, [](const double* x, Random& random) {
    return x[0] * x[1] + 0.3 * random.normal();
  });
  for (int power = -25; power <= 15; power += 5) {
    const Model model = fit(table.rows(), {.method = Method::polynomial,
                                           .hidden = 90,
                                           .sigma = std::ldexp(1.0, power),
                                           .degree = 10});
    Values means(600);
    model.predict(table.x.table(), {.mean = means});
    double squares = 0;
    for (Index row = 0; row < 600; ++row) squares += std::pow(means[row] - table.y(0, row), 2);
    EXPECT_LT(std::sqrt(squares / 600), 0.32) << power;
  }
}

TEST(EveryMethod, AGrownLayerServesItToo) {
  const Table train = friedman(500);
  for (const Method method : {Method::rbf, Method::elm}) {
    const Model model = fit(train.rows(), {.method = method, .layer = Layer::grown, .hidden = 60});
    EXPECT_LT(*score(Model::from_bytes(model.to_bytes()), friedman(500, 2).rows()).rmse, 1.5);
  }
}

TEST(EveryMethod, AKernelModelsFileHasNoSquareMatrix) {
  const Table table = friedman(1000);
  const FitOptions options{.method = Method::rbf, .hidden = 10, .sigma = 0.1, .lambda2 = 1};
  EXPECT_LT(fit(table.rows(), options).to_bytes().size(), 8 * 1000 * 25);
}

TEST(EveryMethod, ASettingThatDoesNotSuitItIsNamed) {
  const Table table = friedman(20);
  const auto refuses = [&](const FitOptions& options, const std::string& words) {
    expect_error(Code::option, words, [&] { fit(table.rows(), options); });
  };
  refuses({.lambda2 = 1}, "lambda2 applies only to the method rbf");
  refuses({.method = Method::rbf, .degree = 2}, "degree applies only");
  refuses({.method = Method::elm, .layers = {3, 4}}, "hidden with several layers");
  refuses({.method = Method::rbf, .lambda2 = 0}, "lambda2 is 0");
  refuses({.method = Method::rbf, .lambda2 = std::nan("")}, "lambda2 is nan");
  refuses({.method = Method::polynomial, .degree = 0}, "degree is 0");
  refuses({.method = Method::polynomial, .degree = 101}, "degree is 101");
  refuses({.method = Method::rbf, .solver = Solver::primal}, "solver is primal");
  refuses({.method = Method::elm, .sigma = 0, .solver = Solver::dual}, "solver is dual");
  refuses({.method = Method::elm, .sigma = -1}, "sigma is -1");
  refuses({.method = Method::multilayer, .layer = Layer::grown}, "layer grown does not apply");
  refuses({.method = Method::multilayer, .normalize = true}, "normalize does not apply");
  refuses({.method = Method::multilayer, .layers = {3, 0}}, "hidden is 0");
  refuses({.method = Method::multilayer, .layers = std::vector<Index>(65, 2)}, "65 layers");
  expect_error(Code::memory, "the kernel matrix of 3000 rows needs", [] {
    fit(friedman(3000).rows(), {.method = Method::rbf, .compute = {.memory = 1 << 24}});
  });
}

}  // namespace
}  // namespace gprelm::test
