// Updates of a few rows, and forgetting.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

Model row_by_row(Model model, const Table& rows, const UpdateOptions& options = {}) {
  for (Index row = 0; row < rows.size(); ++row)
    model = update(model, rows_from(rows, row, 1).rows(), options);
  return model;
}

class Streams : public EveryBackend {};
ON_EVERY_BACKEND(Streams);

TEST_P(Streams, AFewRowsGiveTheExactPosteriorAndLeaveTheCalibration) {
  Table table = friedman(440);
  table.weights = uniform(1, 440, 3, 0.5, 2).values;
  const HostMatrix x = uniform(5, 20, 2);
  const Model first = fit(table.first(400).rows(), random_layer(40, 1e-3));
  const Table more = rows_from(table, 400, 40);
  const Model stepped = row_by_row(first, more, {.compute = compute()});
  const Model at_once = update(first, more.rows());
  EXPECT_EQ(stepped.info().rows, 440);
  EXPECT_EQ(stepped.info().calibration_rows, 400);
  EXPECT_EQ(at_once.info().calibration_rows, 440);
  EXPECT_LE(largest_difference(predict_paper(stepped, x).upper, predict_paper(at_once, x).upper),
            1e-8);
  EXPECT_LE(largest_difference(output_of(stepped, x, &Outputs::function_deviation, 1),
                               output_of(at_once, x, &Outputs::function_deviation, 1)),
            1e-8);
  EXPECT_EQ(predict(Model::from_bytes(stepped.to_bytes()), x).upper, predict(stepped, x).upper);
  EXPECT_EQ(first.info().rows, 400);
}

TEST_P(Streams, ForgettingMultipliesTheEarlierWeights) {
  Table table = friedman(600);
  const HostMatrix x = uniform(5, 20, 2);
  FitOptions options = random_layer(40, 1e-3, compute());
  options.scale = Scale::none;
  const Model model =
      update(fit(table.first(400).rows(), options), rows_from(table, 400, 200).rows(),
             {.compute = compute(), .forget = 0.25});
  table.weights.assign(600, 1);
  std::fill_n(table.weights.begin(), 400, 0.25);
  EXPECT_LE(largest_difference(predict_paper(model, x).upper,
                               predict_paper(fit(table.rows(), options), x).upper),
            1e-6);
  EXPECT_EQ(model.info().rows, 300);
  EXPECT_NEAR(model.info().calibration_rows, 300, 30);
  EXPECT_EQ(Model::from_bytes(model.to_bytes()).to_bytes(), model.to_bytes());
}

TEST(Stream, HundredsOfRowsOneByOneEqualOneUpdateEvenThroughFiles) {
  const Table table = steps(900);
  const Table more = rows_from(table, 700, 200);
  FitOptions ridges = step_options();
  ridges.hidden = 32;
  ridges.nodes = {NodeKind::ridge};
  for (const FitOptions& options : {small_mixed_layer(), ridges}) {
    const Model first = fit(table.first(700).rows(), options);
    Model stepped = first;
    for (Index row = 0; row < 200; row += 40)
      stepped = Model::from_bytes(row_by_row(stepped, rows_from(more, row, 40)).to_bytes());
    const Model at_once = update(first, more.rows());
    EXPECT_EQ(stepped.info().calibration_rows, at_once.info().calibration_rows);
    EXPECT_EQ(stepped.schema().inputs[2].missing, at_once.schema().inputs[2].missing);
    EXPECT_LE(largest_difference(predict(stepped, more.x).upper, predict(at_once, more.x).upper),
              1e-7);
  }
}

TEST(Stream, EachTargetKeepsItsOwnSigma) {
  const Table one = friedman(640, 1, 0.05);
  const Table other = friedman(640, 2, 20);
  Table table{one.x, {2, 640}};
  for (Index row = 0; row < 640; ++row) {
    table.y(0, row) = one.y(0, row);
    table.y(1, row) = one.y(0, row) + other.y(0, row);
  }
  const Model first =
      fit(table.first(600).rows(),
          {.hidden = 64, .precision = Precision::float64, .nodes = {NodeKind::ridge}});
  ASSERT_GT(first.info().target_sigmas[1], first.info().target_sigmas[0]);
  const Model model = row_by_row(first, rows_from(table, 600, 40));
  // An update that puts a row in makes that row's leave-one-out residual its error beforehand.
  const Table last = rows_from(table, 639, 1);
  const Values before = row_by_row(first, rows_from(table, 600, 39)).predict(last.x.table());
  const Values residuals = model.leave_one_out(last.rows());
  for (Index target = 0; target < 2; ++target)
    EXPECT_NEAR(residuals[target], last.y(target, 0) - before[target], 1e-6);
}

TEST(Stream, ALogisticModelLearnsFromEachRow) {
  const Table table = sectors(390);
  const Table test = sectors(1000, 2);
  const Model first = fit(table.first(300).rows(),
                          {.schema = class_schema(), .hidden = 32, .nodes = {NodeKind::ridge}});
  const Table more = rows_from(table, 300, 90);
  const Values at_once = update(first, more.rows()).predict(test.x.table());
  const Model stepped = Model::from_bytes(row_by_row(first, more).to_bytes());
  EXPECT_LT(largest_difference(stepped.predict(test.x.table()), at_once),
            0.4 * largest_difference(first.predict(test.x.table()), at_once));
}

TEST(Stream, ForgettingFollowsAChangeInTheMeanAndInTheNoise) {
  const auto changed = [](Index rows, std::uint64_t seed) {
    Table table = friedman(rows, seed, 4);
    for (double& y : table.y.values) y += 6;
    return table;
  };
  const Table test = changed(3000, 3);
  const Model first = fit(friedman(1000).rows(), random_layer(40, {}));
  // The rows then count as 1 / (1 - 0.997), or 333.
  const Model model = row_by_row(first, changed(1500, 2), {.forget = 0.997});
  EXPECT_NEAR(model.info().rows, 341, 1);
  EXPECT_LT(rmse(model, test),
            1.05 * rmse(fit(changed(341, 4).rows(), random_layer(40, {})), test));
  EXPECT_NEAR(model.info().estimated_error[0] / rmse(model, test), 1, 0.12);
  EXPECT_NEAR(*score(model, test.rows()).coverage, 0.95, 0.03);
  EXPECT_GT(rmse(update(first, changed(1500, 2).rows()), test), rmse(model, test));
}

TEST(Stream, EveryKindOfModelForgets) {
  const Table test = friedman(300, 3, 0.1);
  Table misleading = friedman(100, 1, 0.1);
  for (double& y : misleading.y.values) y += 10;
  const Model process = fit(misleading.rows());
  ASSERT_GT(process.info().local_nodes, 0);
  EXPECT_LT(rmse(Model::from_bytes(
                     update(process, friedman(200, 2, 0.1).rows(), {.forget = 1e-9}).to_bytes()),
                 test),
            1);

  Table swapped = sectors(400);
  for (double& y : swapped.y.values) y = std::fmod(y + 1, 3);
  Model classes =
      fit(swapped.rows(), {.schema = class_schema(), .hidden = 32, .nodes = {NodeKind::ridge}});
  for (const std::uint64_t seed : {2, 3})
    classes = update(classes, sectors(200, seed).rows(), {.forget = 0.1});
  EXPECT_GT(*score(classes, sectors(500, 4).rows()).accuracy, 0.7);
}

TEST(Stream, AnExactProcessChangesItsNodesWhenItFirstForgets) {
  const Table table = friedman(1102, 1, 0.01);
  const Model first = update(fit(table.first(60).rows()), rows_from(table, 60, 1040).rows());
  ASSERT_EQ(first.info().local_nodes, 1024);
  const Model one_more = update(first, rows_from(table, 1100, 1).rows());
  EXPECT_EQ(one_more.info().calibration_rows, 1100);
  const Model model = Model::from_bytes(
      update(one_more, rows_from(table, 1101, 1).rows(), {.forget = 0.99}).to_bytes());
  EXPECT_EQ(model.info().local_nodes, 512);
  EXPECT_LT(rmse(merge(std::vector{model, first}), friedman(200, 2, 0)), 0.1);
}

TEST(Stream, MisuseIsNamed) {
  Table table = friedman(100);
  const Model model = fit(table.rows(), random_layer(10, {}));
  for (const double forget : {0.0, 1.5, double{NAN}}) {
    expect_error(Code::option, "forget is",
                 [&] { update(model, table.rows(), {.forget = forget}); });
  }
  expect_error(Code::option, "only to update",
               [&] { fit_like(model, table.rows(), {.forget = 0.5}); });
  table.y(0, 1) = NAN;
  expect_error(Code::data, "row 2 has NaN", [&] { update(model, table.first(2).rows()); });
}

}  // namespace
}  // namespace gprelm::test
