// Box and local nodes, and screening.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/edited_file.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;
using enum NodeKind;

class MixedLayer : public EveryBackend {
 protected:
  static Model fit_mixed(const Table& table, Index classes = 0) {
    Model model = fit(table.rows(), small_mixed_layer(classes, compute()));
    EXPECT_GT(model.info().box_nodes, 1);
    EXPECT_GT(model.info().local_nodes, 0);
    return model;
  }
};
ON_EVERY_BACKEND(MixedLayer);

TEST_P(MixedLayer, EveryDeviceAndThreadCountGivesTheSameModel) {
  for (const Index classes : {0, 2, 3}) {
    const Table table = classes == 0 ? steps(900) : step_classes(900, classes);
    const Model model = fit_mixed(table, classes);
    const Model expected =
        fit(table.rows(), small_mixed_layer(classes, {.device = "cpu", .threads = 1}));
    const HostMatrix x = steps(131, 2).x;
    const Index outputs = model.info().outputs;
    for (const auto field : {&Outputs::mean, &Outputs::function_deviation}) {
      EXPECT_LE(largest_difference(output_of(model, x, field, outputs, compute()),
                                   output_of(expected, x, field, outputs, on_cpu)),
                1e-6)
          << classes;
    }
  }
}

TEST_P(MixedLayer, GradientsMatchDifferencesAndAStepsIsZero) {
  for (const Index classes : {0, 3}) {
    const Model model = fit_mixed(classes == 0 ? steps(900) : step_classes(900, classes), classes);
    const HostMatrix x = steps(20, 2).x;
    const Index outputs = model.info().outputs;
    const Values gradient = output_of(model, x, &Outputs::gradient, 4 * outputs, compute());
    for (Index input = 0; input < 3; ++input) {
      // So short a step crosses no threshold and no knot.
      constexpr double step = 1e-7;
      const auto moved = [&](double by) {
        HostMatrix other = x;
        for (Index row = 0; row < x.cols; ++row) other(input, row) += by;
        return model.predict(other.table());
      };
      const Values above = moved(step);
      const Values below = moved(-step);
      for (Index at = 0; at < x.cols * outputs; ++at) {
        EXPECT_NEAR(gradient[4 * at + input], (above[at] - below[at]) / (2 * step), 1e-4);
      }
    }
  }
  FitOptions options = small_mixed_layer(0, compute());
  options.nodes = {box};
  const HostMatrix x = steps(20, 2).x;
  EXPECT_EQ(output_of(fit(steps(900).rows(), options), x, &Outputs::gradient, 4, compute()),
            Values(80));
}

TEST_P(MixedLayer, ACovariancesDiagonalIsTheFunctionsVariance) {
  for (const Index classes : {0, 3}) {
    const Model model = fit_mixed(classes == 0 ? steps(900) : step_classes(900, classes), classes);
    const HostMatrix x = steps(9, 2).x;
    const Index outputs = model.info().outputs;
    const Values covariance = output_of(model, x, &Outputs::covariance, 9 * outputs, compute());
    const Values deviation = output_of(model, x, &Outputs::function_deviation, outputs, compute());
    for (Index at = 0; at < 9 * outputs; ++at) {
      EXPECT_GT(deviation[at], 0);
      EXPECT_NEAR(std::sqrt(covariance[at % outputs * 81 + at / outputs * 10]), deviation[at],
                  1e-9);
    }
  }
}

TEST_P(MixedLayer, UpdatesAndMergesEqualOneFitOfTheSameLayer) {
  const Table table = steps(1800);
  FitOptions options = small_mixed_layer(0, compute());
  options.precision = Precision::float64;
  const Model first = Model::from_bytes(fit(table.first(900).rows(), options).to_bytes());
  const Table rest = rows_from(table, 900, 900);
  const UpdateOptions how{.compute = compute()};
  const HostMatrix x = steps(50, 2).x;
  const Prediction expected = predict_paper(fit_like(first, table.rows(), how), x);
  for (const Model& model : {update(first, rest.rows(), how),
                             merge(std::vector{first, fit_like(first, rest.rows(), how)}, how)}) {
    EXPECT_EQ(model.info().sigma, first.info().sigma);
    EXPECT_LE(largest_difference(predict_paper(model, x).mean, expected.mean), 1e-7);
    EXPECT_LE(largest_difference(predict_paper(model, x).deviation, expected.deviation), 1e-7);
  }
}

TEST_P(MixedLayer, FastPrecisionIsHarmless) {
  const Table table = steps(1500);
  const Model fast = fit_mixed(table);
  ASSERT_EQ(fast.info().precision, "fast");
  const Model exact =
      fit_like(fast, table.rows(), {.compute = compute(), .precision = Precision::float64});
  Table exact_means = steps(300, 2);
  const double error = rmse(exact, exact_means);
  exact_means.y.values = exact.predict(exact_means.x.table());
  EXPECT_LT(rmse(fast, exact_means), 0.02 * error);
}

TEST(NodeKinds, StepsAreFittedFarBetterThanByRidgeNodesAndIntervalsHold) {
  const Table table = steps(2500);
  const Table test = steps(4000, 2);
  FitOptions options = step_options();
  const Model mixed = fit(table.rows(), options);
  options.nodes = {ridge};
  const Model ridges = fit(table.rows(), options);
  EXPECT_EQ(ridges.info().ridge_nodes, ridges.info().hidden);
  EXPECT_LT(rmse(mixed, test), 0.9 * rmse(ridges, test));
  EXPECT_NEAR(score(mixed, test.rows()).coverage.value(), 0.95, 0.025);
  EXPECT_LT(predict(mixed, test.x).novel_fraction(), 0.03);
  // No gradient shows the first two.
  for (const double fraction : mixed.info().importance) EXPECT_GT(fraction, 0.1);
}

/// The estimated error over the calibration rows' own leave-one-out error.
double allowance_for_averaging(const Model& model) {
  EditedFile file(model);
  const Table kept{file.tensors.at("training.kept.x").values,
                   file.tensors.at("training.kept.y").values};
  const Values residuals = model.leave_one_out(kept.first(model.info().calibration_rows).rows());
  const double squares =
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  return model.info().estimated_error.front() /
         std::sqrt(squares / static_cast<double>(residuals.size()));
}

TEST(NodeKinds, ErrorBarsAllowForTheMeanOfTheForests) {
  const Table table = steps(1500);
  FitOptions options = small_mixed_layer();
  options.precision = Precision::float64;
  const double with_forests = allowance_for_averaging(fit(table.rows(), options));
  EXPECT_LT(with_forests, 0.995);
  EXPECT_GT(with_forests, 0.9);
  options.nodes = {ridge, local};
  EXPECT_NEAR(allowance_for_averaging(fit(table.rows(), options)), 1, 1e-9);
}

TEST(NodeKinds, ASmoothTargetTakesNoBoxes) {
  const Table table = friedman(1500, 1, 0.3);
  const Model model = fit(table.rows(), {.nodes = {ridge, box}});
  EXPECT_EQ(model.info().ridge_nodes, model.info().hidden);
}

TEST(NodeKinds, HiddenCountsEveryKindAndOnlyThoseAskedForAreUsed) {
  const Table table = steps(900);
  const Table test = steps(200, 2);
  for (const std::vector<NodeKind>& kinds :
       {std::vector{box}, {local}, {box, local}, {ridge, box}}) {
    for (const Index hidden : {1, 2, 9, 64}) {
      FitOptions options = step_options();
      options.nodes = kinds;
      options.hidden = hidden;
      const Model model = fit(table.rows(), options);
      const Info& info = model.info();
      EXPECT_EQ(info.hidden, hidden);
      EXPECT_EQ(info.ridge_nodes + info.box_nodes + info.local_nodes, hidden);
      Values h(static_cast<std::size_t>(200 * hidden));
      model.hidden_layer(test.x.table(), h);
      if (hidden < 64) continue;
      EXPECT_EQ(info.box_nodes > 0, std::ranges::count(kinds, box) > 0);
      EXPECT_EQ(info.local_nodes > 0, std::ranges::count(kinds, local) > 0);
      EXPECT_EQ(info.ridge_nodes > 1, std::ranges::count(kinds, ridge) > 0);
      EXPECT_GT(score(model, test.rows()).r2.value(), 0.5);
    }
  }
}

TEST(NodeKinds, AnUnscaledTargetMayLieFarFromZero) {
  const auto raised = [](Table table) {
    for (double& y : table.y.values) y += 1e4;
    return table;
  };
  FitOptions options = small_mixed_layer();
  const double expected = rmse(fit(steps(900).rows(), options), steps(500, 2));
  options.scale = Scale::none;
  EXPECT_NEAR(rmse(fit(raised(steps(900)).rows(), options), raised(steps(500, 2))), expected,
              0.1 * expected);
}

TEST(NodeKinds, OneRowEqualsItsBatch) {
  const Model model = fit(steps(900).rows(), small_mixed_layer());
  const Table test = steps(70, 2);
  const Prediction all = predict(model, test.x);
  for (Index row = 0; row < test.size(); ++row) {
    const Prediction one = predict(model, test.take({row}).x);
    EXPECT_NEAR(one.mean[0], all.mean[row], 1e-9);
    EXPECT_NEAR(one.upper[0], all.upper[row], 1e-9);
  }
}

TEST(NodeKinds, AStreamGivesTheSameModel) {
  const Table table = steps(900);
  Chunks chunks(table, {1, 333, 50});
  const HostMatrix x = steps(50, 2).x;
  EXPECT_LE(largest_difference(fit(chunks, small_mixed_layer()).predict(x.table()),
                               fit(table.rows(), small_mixed_layer()).predict(x.table())),
            1e-6);
}

TEST(NodeKinds, WhatCannotApplyIsRefusedOrNamed) {
  const Table table = friedman(40);
  expect_error(Code::option, "box nodes need",
               [&] { fit(table.rows(), {.layer = Layer::random, .nodes = {box}}); });
  expect_error(Code::option, "local nodes need",
               [&] { fit(table.rows(), {.method = Method::rbf, .nodes = {local}}); });
  expect_error(Code::option, "no kind",
               [&] { fit(table.rows(), {.nodes = {static_cast<NodeKind>(3)}}); });
  EXPECT_NE(fit(table.rows(), {.hidden = 8, .nodes = {box}}).info().warnings.at(0).find("too few"),
            std::string::npos);
}

TEST(NodeKinds, AFileThatWouldLeadOutsideItsArraysIsRefused) {
  const EditedFile whole(fit(steps(900).rows(), small_mixed_layer()));
  EXPECT_EQ(whole.description.at("required_features"),
            nlohmann::json({"likelihood.gaussian", "nodes.box", "nodes.local", "nodes.ridge",
                            "nodes.trees", "terms.effect"}));
  struct Damage {
    const char* tensor;
    Index at;
    const char* words;
  };
  for (const auto& [tensor, at, words] : {Damage{"layer.0.2.nodes", 0, "trees"},
                                          {"layer.0.2.nodes", 2, "trees"},
                                          {"layer.0.2.trees", 0, "trees"},
                                          {"layer.0.2.trees", 1, "trees"},
                                          {"layer.0.3.inputs", 0, "box nodes"},
                                          {"layer.0.3.gains", 0, "box nodes"},
                                          {"layer.0.4.inputs", 0, "local nodes"},
                                          {"layer.0.4.knots", 0, "local nodes"},
                                          {"effects.columns", 0, "effects"}}) {
    EditedFile file = whole;
    file.tensors.at(tensor).values.values.at(at) = 1e9;
    expect_error(Code::file, words, [&] { static_cast<void>(file.load()); });
  }
}

TEST(Screening, FindsTheFewInputsThatMatterAmongMany) {
  const auto draw = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 120, seed, [](const double* x, Random& random) {
      return std::sin(6 * x[7]) * (x[50] + 0.2) + 2 * std::abs(x[99] - x[7]) +
             0.3 * random.normal();
    });
  };
  const Model model = fit(draw(1200, 1).rows(), {.hidden = 128});
  const Values& importance = model.info().importance;
  EXPECT_GE(std::ranges::count(importance, 0), 100);
  EXPECT_GT(importance[7] + importance[50] + importance[99], 0.85);
  EXPECT_LT(rmse(model, draw(1000, 2)), 0.36);
}

TEST(Screening, KeepsManyWeakInputs) {
  const auto draw = [](Index rows, std::uint64_t seed) {
    return make_table(rows, 40, seed, [](const double* x, Random& random) {
      return std::accumulate(x, x + 40, 0.0) + 0.1 * random.normal();
    });
  };
  EXPECT_LT(rmse(fit(draw(1200, 1).rows(), {.hidden = 128}), draw(1000, 2)), 0.15);
}

TEST(Screening, ASentinelDoesNotFlattenItsColumn) {
  const auto draw = [](std::uint64_t seed) {
    return make_table(1500, 2, seed, [](const double* x, Random& random) {
      return std::sin(6 * x[0]) * x[1] + 0.02 * random.normal();
    });
  };
  for (const auto& [every, sentinel] : {std::pair{12, -9999.0}, {3, 999.0}}) {
    Table table = draw(1);
    for (Index row = 0; row < table.size(); row += every) table.x(0, row) = sentinel;
    const Model model = fit(table.rows(), {.hidden = 128});
    EXPECT_NEAR(model.schema().inputs[0].scale, 0.28, 0.03);
    EXPECT_LT(rmse(model, draw(2)), 0.05) << sentinel;
  }
}

}  // namespace
}  // namespace gprelm::test
