// Rows that would make a model give wrong numbers with confidence.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

/// Three rows in ten have one and the same input, with a far noisier target than the others.
Table with_common_input(Index rows, std::uint64_t seed, bool few_targets) {
  Table table = friedman(rows, seed);
  Random random(seed, Random::Purpose::data, 9);
  for (Index row = 0; row < rows; ++row) {
    if (row % 10 >= 3) continue;
    std::fill_n(&table.x(0, row), 5, 0.5);
    table.y(0, row) =
        few_targets ? 10 * static_cast<double>(random.below(4)) : 15 + 11 * random.normal();
  }
  return table;
}

void expect_honest(const Model& model, const Table& test) {
  const Scores scores = score(model, test.rows());
  EXPECT_NEAR(model.info().estimated_error[0] / *scores.rmse, 1, 0.15);
  EXPECT_GT(*scores.coverage, 0.93);
}

TEST(CommonRows, CountByTheirFrequencyWhereverTheHoldOutPutsThem) {
  for (const bool few_targets : {true, false}) {
    for (const std::uint64_t seed : {0, 1, 2}) {
      const Table table = with_common_input(3000, 1, few_targets);
      expect_honest(fit(table.rows(), {.hidden = 300, .seed = seed, .nodes = {NodeKind::ridge}}),
                    with_common_input(4000, 2, few_targets));
    }
  }
}

class CommonRowsBeyondTheSample : public EveryBackend {};
ON_EVERY_BACKEND(CommonRowsBeyondTheSample);

TEST_P(CommonRowsBeyondTheSample, AreFoundInAnyChunksAndKeptByUpdates) {
  const Table table = with_common_input(60'000, 1, true);
  const Table test = with_common_input(4000, 2, true);
  const FitOptions options = random_layer(12, {}, compute());
  const Model model = Model::from_bytes(fit(table.rows(), options).to_bytes());
  expect_honest(model, test);
  Chunks chunks(table, {1000, 3000});
  expect_honest(fit(chunks, options), test);
  expect_honest(update(model, with_common_input(2000, 3, true).rows()), test);
}

TEST(CommonRows, CountInAClassifiersErrorToo) {
  const auto classes = [](Table table) {
    for (Index row = 0; row < table.size(); ++row) {
      if (row % 2 == 0) continue;
      table.x(0, row) = table.x(1, row) = 0.5;
      table.y(0, row) = static_cast<double>(row % 10 < 6 ? 0 : row % 10 / 4);
    }
    return table;
  };
  const Model model = fit(classes(sectors(3000)).rows(),
                          {.schema = class_schema(), .hidden = 300, .nodes = {NodeKind::ridge}});
  EXPECT_NEAR(model.info().estimated_error[0],
              1 - *score(model, classes(sectors(4000, 2)).rows()).accuracy, 0.05);
}

TEST(WildTargets, AreNamedWithTheirRow) {
  const FitOptions options = random_layer(20, {});
  const Model clean = fit(friedman(500, 2).rows(), options);
  for (const double wild : {-9999.0, 200.0, 1e80}) {
    Table table = friedman(20'000);
    table.y(0, 17'000) = wild;
    Chunks chunks(table, {3000});
    EXPECT_TRUE(mentions(fit(chunks, options).info().warnings, "row 17001 has")) << wild;
    EXPECT_TRUE(mentions(update(clean, chunks).info().warnings, "row 17001 has")) << wild;
    EXPECT_TRUE(
        mentions(update(clean, rows_from(table, 16'999, 3).rows()).info().warnings, "row 2 has"))
        << wild;
  }
  Table table = friedman(500);
  for (Index row = 19; row < 500; row += 20) table.y(0, row) = -999;
  table.weights.assign(500, 1);
  table.weights[19] = 0;
  EXPECT_TRUE(mentions(fit(table.rows(), options).info().warnings, "row 40 has -999"));
  EXPECT_TRUE(mentions(cross_validate(table.rows(), {.fit = options}).warnings, "row 40 has -999"));
}

/// The warnings of a fit to these targets.
std::vector<std::string> warnings_for(const Values& targets) {
  Table table = friedman(std::ssize(targets));
  table.y.values = targets;
  return fit(table.rows(), random_layer(10, {})).info().warnings;
}

TEST(WildTargets, AreFoundAmongZerosAndInSmallTablesAndBehindOneAnother) {
  const Values smooth = friedman(1000).y.values;
  const auto changed = [&](auto change) {
    Values values = smooth;
    for (double& value : values) value = change(value);
    return values;
  };
  for (Values targets : {changed([](double y) { return y > 22 ? y : 0; }),
                         changed([](double y) { return y > 14 ? 1 : 0; }),
                         changed([](double y) { return y > 13 ? 1000 + y : 0; }),
                         changed([](double y) { return y > 22 ? 1000 + y : y; }),
                         Values(smooth.begin(), smooth.begin() + 15)}) {
    EXPECT_FALSE(mentions(warnings_for(targets), "far beyond"));
    targets[7] = 99999;
    EXPECT_TRUE(mentions(warnings_for(targets), "row 8 has 99999"));
  }
  Values ladder = smooth;
  std::ranges::copy(Values{70, 180, 500, 1400}, ladder.begin());
  EXPECT_TRUE(mentions(warnings_for(ladder), "row 4 has 1400"));
  EXPECT_TRUE(mentions(warnings_for(ladder), "row 3"));
}

TEST(WildTargets, ALongTailIsNotWild) {
  const Table table = make_table(
      50'000, 2, 1, [](const double* x, Random& random) { return x[0] + random.lognormal(1); });
  EXPECT_FALSE(mentions(fit(table.rows(), random_layer(10, {})).info().warnings, "far beyond"));
}

TEST(NegligibleWeights, AreNoObservations) {
  Table table = friedman(2000);
  table.weights.assign(2000, 1e-12);
  std::fill_n(table.weights.begin(), 300, 1);
  const HostMatrix x = uniform(5, 20, 2);
  const FitOptions options = random_layer(40, {});
  const Model model = fit(table.rows(), options);
  const Model without = fit(table.first(300).rows(), options);
  EXPECT_EQ(model.info().rows, 300);
  EXPECT_TRUE(mentions(model.info().warnings, "left out: 1700"));
  EXPECT_LE(largest_difference(predict(model, x).upper, predict(without, x).upper), 1e-6);
  EXPECT_EQ(update(without, rows_from(table, 200, 1000).rows()).info().rows, 400);
  EXPECT_EQ(update(without, rows_from(table, 299, 2).rows()).info().rows, 301);
}

TEST(NegligibleWeights, AFewHeavyRowsAreWarnedOf) {
  for (const auto& [heavy, light] :
       {std::pair(2, 1e-12), {8, 1e-8}, {30, 1e-5}, {100, 1e-3}, {500, 1e-8}}) {
    Table table = sectors(1500);
    table.weights.assign(1500, light);
    std::fill_n(table.weights.begin(), heavy, 1);
    FitOptions options = random_layer(10, {});
    options.schema = class_schema();
    EXPECT_TRUE(mentions(fit(table.rows(), options).info().warnings, "weight")) << heavy;
  }
  Table exposures = friedman(1500);
  exposures.weights = uniform(1, 1500, 3).values;
  EXPECT_TRUE(fit(exposures.rows(), random_layer(10, {})).info().warnings.empty());
}

TEST(NegligibleWeights, LightRowsStayWhereTheyAreAlone) {
  Table table = friedman(2000);
  for (Index row = 0; row < 2000; ++row) table.weights.push_back(table.x(0, row) < 0.2 ? 1e8 : 1);
  EXPECT_EQ(fit(table.rows(), random_layer(10, {})).info().rows, 2000);
}

class FirstGaps : public EveryBackend {};
ON_EVERY_BACKEND(FirstGaps);

TEST_P(FirstGaps, MakeARowNovelUntilAnUpdateHasHadSome) {
  FitOptions options = random_layer(20, {});
  options.impute = true;
  Table table = friedman(300);
  table.x(1, 0) = NAN;
  const Model model = fit(table.rows(), options);
  HostMatrix x(5, 2, 0.5);
  x(0, 0) = x(1, 1) = NAN;
  const Prediction p = predict(model, x, {.compute = compute()});
  EXPECT_EQ(p.novel, (std::vector<std::uint8_t>{1, 0}));
  EXPECT_TRUE(mentions(p.warnings, R"(column "x1" has a missing value)"));
  Values mean(1);
  EXPECT_EQ(model.predict(x.table().slice(0, 1), {.mean = mean}).size(), 1U);
  EXPECT_EQ(model.predict(x.table().slice(1, 1), {.mean = mean}).size(), 0U);
  const Model updated = update(model, Table{x, {1, 2, 14}}.rows());
  EXPECT_EQ(predict(Model::from_bytes(updated.to_bytes()), x).novel,
            (std::vector<std::uint8_t>{0, 0}));
}

TEST(UnsuitedUpdates, SayWhatIsWrongAndWhatToDo) {
  const FitOptions options{.hidden = 64, .nodes = {NodeKind::ridge}};
  const Table more = friedman(1000, 2);
  const auto warnings_after = [&](const Table& first, const Table& rows) {
    return update(fit(first.rows(), options), rows.rows()).info().warnings;
  };
  EXPECT_TRUE(warnings_after(friedman(500), more).empty());

  Table constant = friedman(500);
  Table narrow = constant;
  for (Index row = 0; row < 500; ++row) {
    constant.x(3, row) = 0.5;
    narrow.x(2, row) /= 10;
  }
  EXPECT_TRUE(mentions(warnings_after(constant, more), R"("x4" was constant)"));
  EXPECT_TRUE(mentions(warnings_after(constant, more.first(1)), R"("x4" was constant)"));
  EXPECT_TRUE(mentions(warnings_after(narrow, more), R"("x3" lies outside)"));

  EXPECT_TRUE(mentions(warnings_after(friedman(40), more), "chosen for at most 40 rows"));

  Table rougher = more;
  for (Index row = 0; row < 1000; ++row) rougher.y(0, row) += 5 * std::sin(60 * more.x(4, row));
  EXPECT_TRUE(mentions(warnings_after(friedman(500), rougher), "do not suit the layer"));
}

TEST(Copies, StayInOneFoldUnlessTheDataIsDiscrete) {
  const Table noise =
      make_table(100, 5, 1, [](const double* /*x*/, Random& random) { return random.normal(); });
  std::vector<Index> order(400);
  for (Index row = 0; row < 400; ++row) order[row] = row % 100;
  EXPECT_GT(*cross_validate(noise.take(order).rows(), {.fit = random_layer(150, 1e-9)})
                 .trials[0]
                 .test.rmse,
            0.9);

  // Eight distinct rows, each drawn many times. Its input tells a row's class four times in five.
  Table discrete = make_table(800, 1, 1, [](const double* x, Random& random) {
    return (x[0] > 0.5) != (random.uniform() < 0.2) ? 1 : 0;
  });
  for (double& x : discrete.x.values) x = std::floor(4 * x);
  FitOptions options = random_layer(10, {});
  options.schema.targets = {categories(2)};
  const Scores scores = cross_validate(discrete.rows(), {.fit = options}).trials[0].test;
  EXPECT_NEAR(*scores.accuracy, 0.8, 0.04);
  EXPECT_NEAR(*scores.log_loss, 0.5, 0.05);
}

}  // namespace
}  // namespace gprelm::test
