// Errors on new groups, and on later rows.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

using Code = Error::Code;

struct Marked {
  Table table;
  Values marks;

  [[nodiscard]] View view() const { return View::row_major(marks.data(), table.size(), 1); }
  [[nodiscard]] Rows grouped() const {
    return {.x = table.x.table(), .y = table.y.table(), .groups = view()};
  }
  [[nodiscard]] Rows timed() const {
    return {.x = table.x.table(), .y = table.y.table(), .times = view()};
  }
};

/// Near-copies of each site, whose own effect, of deviation 3, its inputs do not explain.
Marked sites(Index count, Index copies, std::uint64_t seed) {
  const Table one_each = friedman(count, seed, 3);
  Marked all{{{5, count * copies}, {1, count * copies}}, {}};
  Random random(seed, Random::Purpose::data, 9);
  for (Index row = 0; row < count * copies; ++row) {
    const Index site = row % count;
    for (Index col = 0; col < 5; ++col)
      all.table.x(col, row) = one_each.x(col, site) + 0.002 * random.normal();
    all.table.y(0, row) = one_each.y(0, site) + 0.2 * random.normal();
    all.marks.push_back(static_cast<double>(seed * 100'000 + site));
  }
  return all;
}

/// The level rises by 1 every 100 rows.
Marked drifting(Index first, Index count) {
  Marked all{friedman(count, first + 1), {}};
  for (Index row = 0; row < count; ++row) {
    all.marks.push_back(static_cast<double>(first + row));
    all.table.y(0, row) += all.marks.back() / 100;
  }
  return all;
}

class Rehearsals : public EveryBackend {};
ON_EVERY_BACKEND(Rehearsals);

TEST_P(Rehearsals, GiveTheErrorOnNewGroups) {
  const Marked train = sites(200, 4, 1);
  const Table test = sites(2000, 1, 2).table;
  FitOptions options = random_layer(100, {});
  const Model misled = fit(train.table.rows(), options);
  EXPECT_LT(misled.info().estimated_error[0], 0.85 * rmse(misled, test));

  const Model on_the_cpu = fit(train.grouped(), options);
  options.compute = compute();
  const Model model = Model::from_bytes(fit(train.grouped(), options).to_bytes());
  EXPECT_EQ(model.info().held_out_by, "groups");
  EXPECT_NEAR(model.info().estimated_error[0] / rmse(model, test), 1, 0.15);
  EXPECT_NEAR(*score(model, test.rows()).coverage, 0.95, 0.03);
  EXPECT_LT(predict(model, test.x).novel_fraction(), 0.05);
  EXPECT_LE(largest_difference(predict(model, test.x, {.compute = compute()}).upper,
                               predict(on_the_cpu, test.x).upper),
            1e-5);
}

TEST_P(Rehearsals, GiveTheErrorOnLaterRowsInAnyOrder) {
  Marked train = drifting(0, 1000);
  std::vector<Index> order(1000);
  for (Index row = 0; row < 1000; ++row) order[row] = row * 333 % 1000;
  train.table = train.table.take(order);
  std::ranges::copy(order, train.marks.begin());
  const Table later = drifting(1000, 250).table;
  const Model model = fit(train.timed(), random_layer(60, {}, compute()));
  EXPECT_EQ(model.info().held_out_by, "times");
  EXPECT_NEAR(model.info().estimated_error[0] / rmse(model, later), 1, 0.15);
  EXPECT_GT(*score(model, later.rows()).coverage, 0.85);
  EXPECT_LT(fit(train.table.rows(), random_layer(60, {})).info().estimated_error[0],
            0.7 * rmse(model, later));
}

/// The folds of forests and effects follow the groups, on the back end too.
TEST_P(Rehearsals, AMixedLayerIsTheSameOnEveryDevice) {
  Marked train{steps(500), {}};
  for (Index row = 0; row < 500; ++row) train.marks.push_back(static_cast<double>(row));
  FitOptions options = small_mixed_layer();
  const Model expected = fit(train.timed(), options);
  options.compute = compute();
  const Model model = fit(train.timed(), options);
  EXPECT_GT(model.info().box_nodes, 0);
  EXPECT_LE(largest_difference(predict(model, train.table.x).upper,
                               predict(expected, train.table.x).upper),
            1e-5);
}

TEST(Groups, ADefaultFitOfNearCopiesCoversNewSites) {
  const Table test = sites(3000, 1, 2).table;
  const Model model = fit(sites(250, 10, 1).grouped(), {.hidden = 128});
  EXPECT_NEAR(*score(model, test.rows()).coverage, 0.95, 0.03);
  EXPECT_LT(rmse(model, test), 4);  // Three of that is the sites' own.
}

TEST(Groups, ProbabilitiesAreThoseOfNewGroups) {
  const auto classes = [](Marked all) {
    for (double& y : all.table.y.values) y = y > 14 ? 1 : 0;
    return all;
  };
  const Marked train = classes(sites(150, 8, 1));
  const Table test = classes(sites(2000, 1, 2)).table;
  for (const Likelihood likelihood : {Likelihood::logistic, Likelihood::gaussian}) {
    const FitOptions options{.schema = {{}, {categories(2)}},
                             .hidden = 128,
                             .nodes = {NodeKind::ridge},
                             .likelihood = likelihood};
    const Model model = fit(train.grouped(), options);
    EXPECT_LT(log_loss(model, test), 0.9 * log_loss(fit(train.table.rows(), options), test));
    EXPECT_NEAR(model.info().estimated_error[0], 1 - *score(model, test.rows()).accuracy, 0.08);
  }
}

TEST(Groups, UpdatesAreJudgedOnlyByNewGroups) {
  const Marked first = sites(100, 4, 1);
  const Model model = fit(first.grouped(), random_layer(60, {}));
  EXPECT_EQ(update(model, first.grouped()).info().calibration_rows, 400);
  const Model more = update(Model::from_bytes(model.to_bytes()), sites(150, 4, 3).grouped());
  EXPECT_EQ(more.info().calibration_rows, 1000);
  EXPECT_NEAR(more.info().estimated_error[0] / rmse(more, sites(2000, 1, 2).table), 1.05, 0.2);
  const Model merged = merge(std::vector{model, fit_like(model, sites(150, 4, 3).grouped())});
  EXPECT_NEAR(merged.info().estimated_error[0], more.info().estimated_error[0], 1e-9);
  EXPECT_TRUE(mentions(update(model, sites(50, 4, 3).table.rows()).info().warnings,
                       "these rows have none"));
}

TEST(Times, AStreamIsJudgedByItsOwnForecasts) {
  Model model = fit(drifting(0, 600).timed(), random_layer(60, {}));
  const double at_first = model.info().estimated_error[0];
  for (Index first = 600; first < 1600; first += 10)
    model = update(model, drifting(first, 10).timed(), {.forget = 0.9});
  EXPECT_LT(model.info().estimated_error[0], 0.75 * at_first);
  EXPECT_NEAR(model.info().estimated_error[0] / rmse(model, drifting(1600, 40).table), 1, 0.3);
}

TEST(Times, IntervalsHoldAfterAStepThatTheModelHasLearnt) {
  const auto shifted = [](Index first) {
    Marked all{friedman(600, first), drifting(first, 600).marks};
    for (double& y : all.table.y.values) y += first > 1 ? 10 : 0;
    return all;
  };
  const Model model =
      update(fit(shifted(1).timed(), random_layer(60, {})), shifted(601).timed(), {.forget = 0.01});
  EXPECT_GT(*score(model, shifted(1201).table.rows()).coverage, 0.9);
}

TEST(Times, AClassThatComesLateLeavesTheOthersTheirProbabilities) {
  Marked train = drifting(0, 1000);
  for (Index row = 0; row < 1000; ++row)
    train.table.y(0, row) = row >= 970 ? 2 : std::round(train.table.x(0, row));
  const FitOptions options{.schema = class_schema(), .hidden = 32, .nodes = {NodeKind::ridge}};
  const Table early = train.table.first(900);
  EXPECT_LT(log_loss(fit(train.timed(), options), early),
            1.2 * log_loss(fit(train.table.rows(), options), early));
}

TEST(Groups, AFewVastOnesDoNotDecideTheIntervals) {
  Marked train = sites(300, 1, 1);
  const Marked vast = sites(3, 300, 3);
  detail::append_columns(vast.table.x, train.table.x);
  detail::append_columns(vast.table.y, train.table.y);
  train.marks.insert(train.marks.end(), vast.marks.begin(), vast.marks.end());
  const Model model = fit(train.grouped(), random_layer(30, {}));
  EXPECT_EQ(model.info().calibration_rows, 312);
  EXPECT_GT(*score(model, sites(2000, 1, 2).table.rows()).coverage, 0.91);
}

TEST(Groups, TheCalibrationOutlastsUpdatesOfKnownGroups) {
  Marked rows = sites(100, 4, 1);
  Model model = fit(rows.grouped(), random_layer(30, {}));
  EXPECT_EQ(merge(std::vector{model, fit_like(model, rows.grouped())}).info().calibration_rows,
            400);
  const Marked first = rows;
  Random random(1, Random::Purpose::data, 8);
  for (int round = 0; round < 8; ++round) {
    rows = first;
    for (double& y : rows.table.y.values) y += 20 * random.normal();
    model = update(model, rows.grouped(), {.forget = 0.5});
  }
  EXPECT_EQ(model.info().calibration_rows, 200);
  EXPECT_NEAR(model.info().estimated_error[0], 20, 4);
}

TEST(GroupsAndTimes, CrossValidationRespectsThem) {
  const ValidationOptions options{.fit = random_layer(100, 1e-6)};
  const Marked train = sites(150, 6, 1);
  EXPECT_LT(*cross_validate(train.table.rows(), options).trials[0].test.rmse, 2.5);
  const Scores by_groups =
      cross_validate(train.grouped(), {.fit = random_layer(40, {})}).trials[0].test;
  EXPECT_GT(*by_groups.rmse, 3);
  EXPECT_NEAR(*by_groups.coverage, 0.95, 0.04);

  // Fold k fits 200 (k + 1) rows, whose level is k + 2 below that of the next 200.
  const Trial by_times =
      cross_validate(drifting(0, 1200).timed(), {.fit = random_layer(40, {})}).trials[0];
  EXPECT_EQ(by_times.train.rows, 600);
  EXPECT_EQ(by_times.test.rows, 200);
  EXPECT_NEAR(*by_times.test.mae, 4.1, 0.4);
}

TEST(GroupsAndTimes, MisuseIsNamed) {
  Marked rows = sites(30, 2, 1);
  const FitOptions options = random_layer(10, {});
  const Model plain = fit(rows.table.rows(), options);
  expect_error(Code::data, "fitted without", [&] { update(plain, rows.grouped()); });
  expect_error(Code::data, "what it holds out", [&] {
    merge(std::vector{plain, fit(rows.timed(), options)});
  });
  expect_error(Code::option, "only 30 groups",
               [&] { cross_validate(rows.grouped(), {.fit = options, .folds = 31}); });
  Rows short_groups = rows.grouped();
  short_groups.groups.rows = 59;
  expect_error(Code::data, "groups has 59", [&] { fit(short_groups, options); });
  rows.marks[6] = NAN;
  expect_error(Code::data, "row 7 has the time nan", [&] { fit(rows.timed(), options); });
  std::ranges::fill(rows.marks, 4);
  expect_error(Code::data, "one group", [&] { fit(rows.grouped(), options); });
  expect_error(Code::data, "none is later", [&] { fit(rows.timed(), options); });
  rows.marks[0] = 5;
  EXPECT_TRUE(mentions(fit(rows.grouped(), options).info().warnings, "only 2 groups"));
}

}  // namespace
}  // namespace gprelm::test
