// Categories by their effects.

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

/// A category and a number. The target is `signal` times the category's effect, plus normal noise.
Table categorised(Index rows, Index count, double signal, std::uint64_t seed) {
  Table table{uniform(2, rows, seed), {1, rows}};
  Random random(seed, Random::Purpose::data, 1);
  for (Index row = 0; row < rows; ++row) {
    table.x(0, row) = std::floor(static_cast<double>(count) * table.x(0, row));
    table.y(0, row) = signal * effect_of(static_cast<Index>(table.x(0, row))) + random.normal();
  }
  return table;
}

FitOptions with_categories(Index count) {
  return {.schema = {.inputs = {categories(count), {}}}, .hidden = 48, .impute = true};
}

TEST(Categories, ThousandsAreLearntFromAFewRowsEach) {
  const Model model = fit(categorised(10000, 2000, 2, 1).rows(), with_categories(2000));
  // Knowing nothing gives 2.24, and the posterior means of the effects about 1.14.
  EXPECT_LT(rmse(model, categorised(5000, 2000, 2, 2)), 1.22);
}

TEST(Categories, NoRowsOwnTargetReachesItsCalibration) {
  const Table table = categorised(3000, 1500, 0, 1);
  const Table test = categorised(5000, 1500, 0, 2);
  for (const std::vector<NodeKind>& nodes : {std::vector<NodeKind>{}, {NodeKind::ridge}}) {
    FitOptions options = with_categories(1500);
    options.nodes = nodes;
    const Model model = fit(table.rows(), options);
    EXPECT_LT(rmse(model, test), 1.03);
    EXPECT_NEAR(model.info().estimated_error.at(0), 1, 0.08);
    EXPECT_NEAR(score(model, test.rows()).coverage.value(), 0.95, 0.025);
  }
}

/// Trees can tell such categories apart, and so could read a fold's targets from what its effect
/// lacks.
TEST(Categories, NoiseOnCommonOnesIsNotTakenForSignal) {
  for (const Index count : {30, 60}) {
    const auto draw = [&](Index rows, std::uint64_t seed) {
      Table table = make_table(rows, 6, seed,
                               [](const double* /*x*/, Random& random) { return random.normal(); });
      for (Index row = 0; row < rows; ++row) {
        for (Index col = 0; col < 3; ++col) {
          table.x(col, row) = std::floor(static_cast<double>(count) * table.x(col, row));
          if (col < 2) table.x(3 + col, row) = table.x(col, row);  // As a postcode has a latitude.
        }
      }
      return table;
    };
    const Column column = categories(count);
    const Model model =
        fit(draw(2500, 1).rows(),
            {.schema = {.inputs = {column, column, column, {}, {}, {}}}, .hidden = 64});
    const Scores scores = score(model, draw(5000, 2).rows());
    EXPECT_LT(scores.rmse.value(), 1.04) << count;
    EXPECT_NEAR(model.info().estimated_error.at(0), scores.rmse.value(), 0.07) << count;
    EXPECT_NEAR(scores.coverage.value(), 0.95, 0.025) << count;
  }
}

TEST(Categories, AMissingOrUnknownOneIsPredictedAmongTheKnown) {
  for (const Index count : {2, 5, 200}) {
    const Model model = fit(categorised(3000, count, 5, 1).rows(), with_categories(count));
    HostMatrix x(2, count + 2, 0.5);
    for (Index code = -1; code < count; ++code) x(0, code + 2) = static_cast<double>(code);
    x(0, 0) = NAN;
    const Prediction got = predict(model, x);
    const auto [low, high] = std::minmax_element(got.mean.begin() + 2, got.mean.end());
    for (const Index row : {0, 1}) {
      // Trees put it with one side, where the other nodes may add a little.
      const double allowance = 0.05 * (*high - *low);
      EXPECT_GT(got.mean[row], *low - allowance) << count;
      EXPECT_LT(got.mean[row], *high + allowance) << count;
    }
    EXPECT_EQ(got.novel[1], 1);
  }
}

TEST(Categories, BeingMissingIsInformation) {
  for (const Index count : {3, 200}) {
    Table table = categorised(2000, count, 1, 1);
    for (Index row = 0; row < table.size(); row += 10) {
      table.y(0, row) += 8 - effect_of(static_cast<Index>(table.x(0, row)));
      table.x(0, row) = NAN;
    }
    HostMatrix x(2, 1, 0.5);
    x(0, 0) = NAN;
    EXPECT_NEAR(fit(table.rows(), with_categories(count)).predict(x.table())[0], 8, 1) << count;
  }
}

TEST(Categories, PairsThatMatterOnlyTogetherAreFound) {
  const auto draw = [](std::uint64_t seed) {
    Table table = categorised(12000, 1600, 2, seed);
    table.x = [&] {
      HostMatrix x = uniform(3, table.size(), seed + 10);
      for (Index row = 0; row < x.cols; ++row) {
        x(0, row) = std::fmod(table.x(0, row), 40);
        x(1, row) = std::floor(table.x(0, row) / 40);
      }
      return x;
    }();
    return table;
  };
  const FitOptions options{.schema = {.inputs = {categories(40), categories(40), {}}},
                           .hidden = 48};
  EXPECT_LT(rmse(fit(draw(1).rows(), options), draw(2)), 1.2);
}

TEST(Categories, ATableOfNothingElseIsLearntToo) {
  for (const Index count : {100, 1500}) {
    const auto draw = [&](std::uint64_t seed) {
      Table table = categorised(10 * count, count, 2, seed);
      for (Index row = 0; row < table.size(); ++row) table.x(1, row) = 0;
      return table;
    };
    FitOptions options = with_categories(count);
    options.hidden = 160;
    EXPECT_LT(rmse(fit(draw(1).rows(), options), draw(2)), 1.25) << count;
  }
}

TEST(Categories, IdentifiersAreIgnoredHoweverMany) {
  constexpr Index count = 140000;  // More than there may be indicators.
  Table table = categorised(400, 1, 0, 1);
  for (Index row = 0; row < table.size(); ++row) table.x(0, row) = static_cast<double>(row);
  FitOptions options = with_categories(count);
  EXPECT_EQ(fit(table.rows(), options).info().importance.at(0), 0);
  options.layer = Layer::random;
  expect_error(Error::Code::data, "columns and categories", [&] { fit(table.rows(), options); });
}

}  // namespace
}  // namespace gprelm::test
