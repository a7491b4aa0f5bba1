// Groups, times, transforms, the added columns of predict, and export.

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support.hpp"
#include "tables/read/dates.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::cli {
namespace {

using RealTables = InFolder;

/// 120 rows with an identifier, one of 40 sites, a date, an input and a positive target.
void write_visits() {
  std::string text = "id,site,day,a,y\n";
  for (int row = 0; row < 120; ++row) {
    text += fmt::format("{:03},s{},{}-{:02}-01,{},{}\n", row, row % 40, 2000 + row / 12,
                        row % 12 + 1, row * 7 % 31, 1 + row * 7 % 31 + row % 3);
  }
  write_file("t.csv", text);
}

TEST_F(RealTables, GroupsAndTimesAreNotInputs) {
  write_visits();
  const std::string options =
      " t.csv --layer random --hidden 10 --ignore id --group site --time day --json";
  const auto fitted = nlohmann::json::parse(output_of("gprelm fit -o m" + options));
  EXPECT_EQ(fitted["inputs"], 1);
  EXPECT_EQ(fitted["held_out_by"], "groups and times");
  EXPECT_TRUE(contains(output_of("gprelm info m"), "held out by groups and times"));
  EXPECT_EQ(
      json_number("gprelm update m t.csv -o m --group site --time day --forget 0.5 --json", "rows"),
      180);
  EXPECT_TRUE(nlohmann::json::parse(output_of("gprelm cv --folds 2" + options))["best"].contains(
      "test_coverage"));
  EXPECT_EQ(Csv(output_of("gprelm predict m t.csv")).numbers("prediction").size(), 120U);

  expect_refused("gprelm fit t.csv -o n --group site --time site", 2,
                 "given to --group and again to --time");
  expect_refused("gprelm fit t.csv -o n --ignore day --time site", 1,
                 R"(line 2, column 2 "site": "s0" is not a time)");
  write_file("gap.csv", "g,a,y\nu,1,2\n,2,3\n");
  expect_refused("gprelm fit gap.csv -o n --group g", 1, "every row needs its group");
}

TEST(GroupCodes, AreTheSameForOneNumberAndDifferForLongIdentifiers) {
  EXPECT_EQ(group_code("7.0"), 7);
  EXPECT_NE(group_code("12345678901234567890"), group_code("12345678901234567891"));
  EXPECT_EQ(group_code("north"), 4885618130510708.0);  // Model files hold these.
}

TEST(Dates, AreReadAsIso8601) {
  EXPECT_EQ(to_seconds("1970-01-02"), 86400);
  EXPECT_EQ(to_seconds("1969/12/31 23:59"), -60);
  EXPECT_EQ(to_seconds("2024-03"), 1709251200);
  EXPECT_EQ(to_seconds("2024-03-09T14:30:05.5Z"), 1709994605.5);
  EXPECT_EQ(to_seconds("2024-03-09T15:30:05+01:00"), 1709994605);
  EXPECT_EQ(to_seconds("2024-03-09 09:00:05 -0530"), 1709994605);
  for (const char* text :
       {"", "2023-02-29", "03/09/2024", "2024-13-01", "2024-03-09T", "2024-03-09 14:30 PM"}) {
    EXPECT_EQ(to_seconds(text), std::nullopt) << text;
  }
}

TEST_F(RealTables, PredictAddsColumnsWithoutMovingTheOthers) {
  write_visits();
  output_of(
      "gprelm fit t.csv -o m --layer random --hidden 10 --ignore id --ignore day --transform log");
  // So little memory makes many chunks.
  const std::string text = output_of(
      "gprelm predict m t.csv --keep id --keep a --quantiles 0.025,.5 --contributions --memory "
      "64K");
  EXPECT_EQ(first_line(text),
            "id,a,prediction,std,lower,upper,novel,q_0.025,q_.5,from_site,from_a,baseline");
  const Csv csv(text);
  EXPECT_LT(rms_difference(csv.numbers("q_0.025"), csv.numbers("lower")), 1e-9);
  for (int row = 0; row < 120; ++row) {
    EXPECT_EQ(csv.text("id")[row], fmt::format("{:03}", row));
    EXPECT_NEAR(
        csv.numbers("from_site")[row] + csv.numbers("from_a")[row] + csv.numbers("baseline")[row],
        csv.numbers("prediction")[row], 1e-6);
  }

  write_file("odd.csv", "site,a,note\ns1,3,=1+1\ns2,4,NA\ns3,5,\ns4,6,\"x,y\"\n");
  const std::string odd = output_of("gprelm predict m odd.csv --keep note");
  for (const char* start : {"\n'=1+1,", "\nNA,", "\n,", "\n\"x,y\","})
    EXPECT_TRUE(contains(odd, start));
  expect_refused("gprelm predict m t.csv --keep id --keep id", 2, R"(two columns named "id")");
  expect_refused("gprelm predict m t.csv --keep absent", 2, "has no such column");
  expect_refused("gprelm predict m t.csv --quantiles 50", 2, "between 0 and 1");
}

TEST_F(RealTables, ScoresIncludeTheIntervalScoreAndTheAuc) {
  write_visits();
  output_of(
      "gprelm fit t.csv -o m --layer random --hidden 10 --ignore id --ignore day --ignore site");
  const Csv csv(output_of("gprelm predict m t.csv --level 0.5 --keep y"));
  double sum = 0;
  for (int row = 0; row < 120; ++row) {
    const double lower = csv.numbers("lower")[row];
    const double upper = csv.numbers("upper")[row];
    sum += upper - lower +
           4 * std::abs(csv.numbers("y")[row] - std::clamp(csv.numbers("y")[row], lower, upper));
  }
  EXPECT_NEAR(json_number("gprelm score m t.csv --level 0.5 --json", "interval_score"), sum / 120,
              1e-9);

  write_file("c.csv", "a,c\n1,p\n2,p\n3,p\n4,q\n5,q\n6,q\n");
  output_of("gprelm fit c.csv -o c --layer random --sigma 1");
  // Of the eight weighted pairs, four are in order, and two are tied.
  write_file("new.csv", "a,w,c\n1,1,p\n5,1,p\n2,2,q\n5,2,q\n");
  EXPECT_NEAR(json_number("gprelm score c new.csv --weight-column w --json", "auc"), 5.0 / 8,
              1e-12);
  expect_refused("gprelm predict c new.csv --quantiles 0.5", 2, "does not apply to classes");
}

/// On this table a fit would subtract its forests, and so hand each held-out row its own target.
TEST_F(RealTables, ANoisyCurveIsNotThoughtEasierThanItIs) {
  output_of("gprelm generate sinc --rows 1500 --seed 10 -o t.csv");
  const auto fitted = nlohmann::json::parse(output_of("gprelm fit t.csv -o m --json"));
  EXPECT_GT(fitted["estimated_error"][0].get<double>(), 0.93 * 0.115);  // That is the noise alone.
}

TEST_F(RealTables, AnExportPredictsButCannotReplaceItsModel) {
  output_of(
      "gprelm generate friedman --rows 300 -o t.csv && gprelm fit t.csv -o m --hidden 30 && gprelm "
      "export m -o e");
  EXPECT_EQ(Csv(output_of("gprelm predict e t.csv")).text("prediction"),
            Csv(output_of("gprelm predict m t.csv")).text("prediction"));
  EXPECT_EQ(json_number("gprelm info e --json", "rows"), 300);
  expect_refused("gprelm update e t.csv -o u", 1, "only predicts");
  expect_refused("gprelm export m -o m", 2, "m");
}

}  // namespace
}  // namespace gprelm::cli
