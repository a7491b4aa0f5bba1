// Inputs that are dates, and a schema's metadata.

#include <cmath>
#include <numbers>

#include "support/backends.hpp"
#include "support/mixed_tables.hpp"

namespace gprelm::test {
namespace {

constexpr double day = 86'400;

/// Moments of three years from `first_year`, and a target with a daily and a yearly swing.
Table seasons(Index rows, std::uint64_t seed, double first_year) {
  constexpr double year = 365.2425 * day;
  Table table{uniform(1, rows, seed, (first_year - 1970) * year, (first_year - 1967) * year),
              {1, rows}};
  Random random(seed, Random::Purpose::folds);
  for (Index row = 0; row < rows; ++row) {
    const double turns = 2 * std::numbers::pi * table.x(0, row);
    table.y(0, row) = std::sin(turns / day) + std::cos(turns / year) + 0.05 * random.normal();
  }
  return table;
}

const Schema dated{.inputs = {{.name = "when", .date = true}}, .metadata = {{"owner", "é"}}};

class DateInputs : public EveryBackend {};
ON_EVERY_BACKEND(DateInputs);

TEST_P(DateInputs, GiveTheLayerTheirPlaceInEachCycle) {
  const Table table = seasons(400, 1, 2020);
  const Table test = seasons(200, 2, 2020);
  FitOptions options = random_layer(60, std::nullopt, compute());
  EXPECT_GT(score(fit(table.rows(), options), test.rows()).rmse, 0.6);
  options.schema = dated;
  const Model model = Model::from_bytes(fit(table.rows(), options).to_bytes());
  EXPECT_LT(score(model, test.rows(), {.compute = compute()}).rmse, 0.1);
  EXPECT_TRUE(model.schema().inputs[0].date);
  EXPECT_EQ(update(model, test.rows()).schema().metadata, dated.metadata);

  HostMatrix x(1, 3);
  x.values = {test.x(0, 0) - 1, test.x(0, 0), test.x(0, 0) + 1};
  const Values means = predict(model, x).mean;
  EXPECT_NEAR(output_of(model, x, &Outputs::gradient, 1)[1], (means[2] - means[0]) / 2, 1e-9);
}

TEST(Dates, ADefaultFitCarriesTheCyclesIntoLaterYears) {
  const Model model = fit(seasons(1500, 1, 2020).rows(), {.schema = dated});
  EXPECT_LT(score(model, seasons(500, 2, 2021).rows()).rmse, 0.15);
}

TEST(Dates, OnlyANumericInputCanBeOne) {
  const Table table = seasons(50, 1, 2020);
  EXPECT_THROW(fit(table.rows(), {.schema = {.targets = {{.date = true}}}}), Error);
}

}  // namespace
}  // namespace gprelm::test
