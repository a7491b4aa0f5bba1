// A fit with no options: its accuracy, intervals, probabilities and novelty flag. Tolerances on
// shares are about three standard errors of the calibration and test rows together.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/backends.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

double rmse(const Model& model, const Table& table) { return *score(model, table.rows()).rmse; }

double coverage(const Model& model, const Table& table, double level = 0.95) {
  return *score(model, table.rows(), {.level = level}).coverage;
}

Table transformed(Table table, const std::function<double(double)>& change) {
  std::ranges::transform(table.x.values, table.x.values.begin(), change);
  return table;
}

TEST(Defaults, FitFriedmanNearlyToItsNoiseAndKnowIt) {
  const Model model = fit(friedman(4000, 1, 1, 8).rows());
  const Table test = friedman(10000, 2, 1, 8);
  const Info& info = model.info();
  EXPECT_EQ(info.layer, "grown");
  EXPECT_LT(rmse(model, test), 1.06);
  EXPECT_NEAR(info.estimated_error.at(0) / rmse(model, test), 1, 0.07);
  EXPECT_NEAR(coverage(model, test, 0.5), 0.5, 0.05);
  EXPECT_NEAR(coverage(model, test, 0.95), 0.95, 0.02);
  EXPECT_NEAR(coverage(model, test, 0.99), 0.99, 0.01);
  for (Index input = 0; input < 8; ++input) {
    EXPECT_EQ(info.importance[input] > 0.05, input < 5) << input;
  }

  const Prediction ordinary = predict(model, test.x);
  EXPECT_NEAR(ordinary.novel_fraction(), 0.011, 0.009);
  EXPECT_TRUE(ordinary.warnings.empty());
  HostMatrix beyond = test.first(200).x;
  for (Index row = 0; row < 200; ++row) beyond(row % 5, row) = row % 2 == 0 ? 1.25 : -0.25;
  const Prediction outside = predict(model, beyond);
  EXPECT_EQ(outside.novel_fraction(), 1);
  EXPECT_NE(outside.warnings.at(0).find("novel"), std::string::npos);
}

TEST(Defaults, GrowWhereTheTargetHasDetail) {
  const auto steps = [](const double* x, Random& random) {
    return std::floor(5 * x[0]) * (x[1] > 0.4 ? 1 : -1) + 0.05 * random.normal();
  };
  const Table train = make_table(2000, 3, 1, steps);
  const Table test = make_table(3000, 3, 2, steps);
  const Model grown = fit(train.rows());
  EXPECT_GT(grown.info().hidden, 256);
  EXPECT_LT(rmse(grown, test), 0.6 * rmse(fit(train.rows(), {.layer = Layer::random}), test));
  EXPECT_NEAR(coverage(grown, test), 0.95, 0.035);
  EXPECT_EQ(fit(train.rows(), {.hidden = 77}).info().hidden, 77);
}

TEST(Defaults, ANoiselessTargetTakesSigmaBelowThePlainBound) {
  const auto wave = [](const double* x, Random&) { return std::sin(4 * x[0]) * x[1]; };
  const Table train = make_table(1000, 2, 1, wave);
  const Table test = make_table(1000, 2, 2, wave);
  const Model model = fit(train.rows());
  EXPECT_EQ(model.info().route, "stable");
  EXPECT_LT(rmse(model, test), rmse(fit(train.rows(), {.sigma = std::sqrt(1000 * 0x1p-32)}), test));
}

TEST(Defaults, IntervalsFollowUnevenAndSkewedNoise) {
  const auto target = [](const double* x, Random& random) {
    return x[1] - (0.1 + x[0]) * (std::log(random.uniform()) + 1);
  };
  const Model model = fit(make_table(5000, 2, 1, target).rows());
  HostMatrix x(2, 2, 0.5);
  x(0, 0) = 0.1;
  x(0, 1) = 0.9;
  const Prediction p = predict(model, x);
  EXPECT_NEAR(p.deviation[0], 0.2, 0.07);
  EXPECT_NEAR(p.deviation[1], 1, 0.2);
  EXPECT_GT(p.upper[1] - p.mean[1], 2 * (p.mean[1] - p.lower[1]));
  EXPECT_NEAR(coverage(model, make_table(10000, 2, 2, target)), 0.95, 0.02);
}

TEST(Defaults, CoverageHoldsWhenEveryRowAppearsThreeTimes) {
  std::vector<Index> thrice(6000);
  for (Index row = 0; row < 6000; ++row) thrice[row] = row % 2000;
  const Model model = fit(friedman(2000).take(thrice).rows());
  EXPECT_NEAR(coverage(model, friedman(10000, 2)), 0.95, 0.025);
}

TEST(Defaults, OneMuchRepeatedRowDoesNotDecideTheIntervals) {
  std::vector<Index> rows(21000);
  std::iota(rows.begin(), rows.begin() + 1000, 0);
  const Table table = friedman(1000).take(rows);
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Model model = fit(table.rows(), {.hidden = 64, .seed = seed});
    EXPECT_GT(coverage(model, friedman(2000, 2)), 0.88) << seed;
  }
}

TEST(Defaults, IdenticalRowsOfDiscreteDataAreSeparateDraws) {
  const HostMatrix cells = uniform(10, 10, 3);
  const auto draw = [&](Index rows, std::uint64_t seed) {
    const Table table = make_table(rows, 2, seed, [&](const double* x, Random& random) {
      const bool usual = cells(static_cast<Index>(10 * x[0]), static_cast<Index>(10 * x[1])) < 0.5;
      return usual == (random.uniform() < 0.8) ? 1.0 : 0.0;
    });
    return transformed(table, [](double x) { return std::floor(10 * x); });
  };
  const Model model = fit(draw(1500, 1).rows(), {.schema = class_schema()});
  const Scores scores = score(model, draw(5000, 2).rows());
  EXPECT_GT(*scores.accuracy, 0.75);  // The best possible is 0.8.
  EXPECT_NEAR(model.info().estimated_error.at(0), 1 - *scores.accuracy, 0.04);
}

TEST(Defaults, ATargetFollowsALongTail) {
  const auto draw = [](std::uint64_t seed) {
    Table table = make_table(1500, 1, seed,
                             [](const double*, Random& random) { return 0.05 * random.normal(); });
    for (Index row = 0; row < 1500; ++row) {
      if (row % 25 == 0) table.x(0, row) = 10 + 90 * table.x(0, row);
      table.y(0, row) += table.x(0, row);
    }
    return table;
  };
  EXPECT_LT(rmse(fit(draw(1).rows()), draw(2)), 0.1);
}

TEST(Defaults, MemoryBoundsTheGrowth) {
  const Table table =
      make_table(1500, 2, 1, [](const double* x, Random&) { return std::floor(6 * x[0] * x[1]); });
  const Info info = fit(table.rows(), {.compute = {.device = "cpu", .memory = 12 << 20}}).info();
  EXPECT_LT(info.hidden, 400);
  EXPECT_NE(info.warnings.at(0).find("memory stopped"), std::string::npos);
}

TEST(Defaults, ProbabilitiesAreCalibrated) {
  const Model model = fit(sectors(3000).rows(), {.schema = class_schema()});
  const Table test = sectors(10000, 2);
  Values probability(30000);
  std::vector<Index> labels(10000);
  model.predict(test.x.table(), {.label = labels, .probability = probability});
  Values excess(10);
  for (Index row = 0; row < 10000; ++row) {
    const auto p = std::span(probability).subspan(3 * row, 3);
    ASSERT_NEAR(p[0] + p[1] + p[2], 1, 1e-12);
    ASSERT_EQ(p[labels[row]], std::ranges::max(p));
    const double right = static_cast<double>(labels[row]) == test.y(0, row) ? 1 : 0;
    excess[static_cast<Index>(9.999 * p[labels[row]])] += (p[labels[row]] - right) / 10000;
  }
  double error = 0;
  for (const double bin : excess) error += std::abs(bin);
  EXPECT_LT(error, 0.03);
  EXPECT_NEAR(model.info().estimated_error.at(0), 1 - *score(model, test.rows()).accuracy, 0.035);
}

TEST(Defaults, PureNoiseGivesTheMeanAndAnHonestError) {
  const auto noise = [](const double*, Random& random) { return 3 + random.normal(); };
  for (const Index rows : {100, 2000}) {
    const Model model = fit(make_table(rows, 10, 1, noise).rows());
    EXPECT_LT(rmse(model, make_table(5000, 10, 2, noise)), 1.06) << rows;
    EXPECT_NEAR(model.info().estimated_error.at(0), 1, rows == 100 ? 0.2 : 0.1) << rows;
  }
}

TEST(Defaults, HeavyTailsAndAFarOutlierDoLittleHarm) {
  const auto cauchy = [](double u) { return std::tan(3.14159 * (u - 0.5)); };
  const Model heavy = fit(transformed(friedman(2000), cauchy).rows());
  EXPECT_LT(rmse(heavy, transformed(friedman(3000, 2), cauchy)), 1.7);  // The mean's is 5.

  Table table = friedman(1000);
  table.x(0, 0) = 1e9;
  EXPECT_LT(rmse(fit(table.rows()), friedman(3000, 2)), 1.25);
}

TEST(Defaults, AClassOfTwoRows) {
  Table table = sectors(600);
  table.y(0, 0) = table.y(0, 1) = 3;
  Schema schema = class_schema();
  schema.targets[0].categories.emplace_back("rare");
  const Scores scores = score(fit(table.rows(), {.schema = schema}), sectors(2000, 2).rows());
  EXPECT_GT(*scores.accuracy, 0.87);
  EXPECT_LT(*scores.log_loss, 0.35);
}

TEST(Defaults, MoreInputsThanRows) {
  const auto target = [](const double* x, Random& random) {
    return std::accumulate(x, x + 3, 0.0) + 0.05 * random.normal();
  };
  const Model model = fit(make_table(100, 150, 1, target).rows());
  const Table test = make_table(2000, 150, 2, target);
  EXPECT_LT(rmse(model, test), 0.45);  // The mean's is 0.5.
  EXPECT_GT(coverage(model, test), 0.8);
}

TEST(Defaults, TenRowsGiveAModelThatAdmitsTheyAreFew) {
  const auto line = [](const double* x, Random& random) {
    return 4 * x[0] + 0.1 * random.normal();
  };
  const Model model = fit(make_table(10, 2, 1, line).rows());
  const Table test = make_table(1000, 2, 2, line);
  EXPECT_LT(rmse(model, test), 0.5);  // The mean's is 1.16.
  EXPECT_NE(
      predict(model, test.x).warnings.at(0).find("10 calibration rows are too few for level 0.95"),
      std::string::npos);
  EXPECT_TRUE(score(model, test.rows(), {.level = 0.8}).warnings.empty());
}

TEST(Defaults, ARandomLayerIsCalibratedToo) {
  const Model model = fit(friedman(3000).rows(), random_layer(160, 0x1p-20));
  const Table test = friedman(10000, 2);
  EXPECT_NEAR(coverage(model, test), 0.95, 0.015);
  EXPECT_LT(*score(model, test.rows(), {.interval = Interval::paper}).coverage, 0.01);
}

}  // namespace
}  // namespace gprelm::test
