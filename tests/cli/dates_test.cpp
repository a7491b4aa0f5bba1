// Dates as inputs.
#include <fmt/format.h>

#include <cmath>
#include <string>

#include "support.hpp"

namespace gprelm::cli {
namespace {

using DateColumn = InFolder;

constexpr double ninth_of_march = 1709942400;

TEST(DateSpelling, EachCommonFormIsRead) {
  for (const char* text : {"2024-03-09", "9 Mar 2024", "9-Mar-24", "09MAR2024", "March 9, 2024",
                           "Sat, 09 Mar 2024 00:00:00 GMT", "09.03.2024", "2024-03-09 12:00 AM",
                           "09MAR2024:00:00:00", "2024-03-09 00:00:00.000000000Z"}) {
    EXPECT_EQ(to_seconds(text), ninth_of_march) << text;
  }
  EXPECT_EQ(to_seconds("3/9/2024 2:30 PM", DateOrder::mdy), ninth_of_march + 52200);
  EXPECT_EQ(to_seconds("9/3/24", DateOrder::dmy), ninth_of_march);
  EXPECT_EQ(to_seconds("24/3/9", DateOrder::ymd), ninth_of_march);
  EXPECT_EQ(to_seconds("13/03/2024"), ninth_of_march + 4 * 86400);
  EXPECT_EQ(to_seconds("14:30"), 52200);
  for (const char* text :
       {"1.2.3", "16:9", "March", "2024", "10.0.0.1", "31/31/2024", "1 200", "08:00-09:00"})
    EXPECT_FALSE(is_date(text)) << text;
}

TEST_F(DateColumn, TheColumnShowsItsOrderOrTheOptionMust) {
  EXPECT_EQ(loaded("d,y\n02/01/1970,1\n13/01/1970,2\nNaT,3\n"),
            "d > y: 86400 > 1; 1036800 > 2; nan > 3");
  EXPECT_EQ(loaded("d,y\n01/02/1970,1\n01/13/1970,2\n"), "d > y: 86400 > 1; 1036800 > 2");
  const char* ambiguous = "d,y\n02/01/1970,1\n03/01/1970,2\n";
  EXPECT_TRUE(
      contains(refusal(ambiguous), R"(line 2, column 1 "d": "02/01/1970" could be more than one)"));
  const Schema schema = schema_of(ambiguous, {{.dates = DateOrder::dmy}});
  EXPECT_TRUE(schema.inputs[0].date);
  EXPECT_EQ(matched(schema, "d\n04/01/1970\n1970-01-02\n"), "259200; 86400");
  EXPECT_TRUE(contains(error_of([&] { matched(schema, "d\n01/13/1970\n"); }), "in the order dmy"));
  EXPECT_TRUE(contains(refusal("d,y\n01.05.1970,1\n01.13.1970,2\n"), "--dates"));
  EXPECT_TRUE(contains(refusal("d,y\n13/01/1970,1\n01/13/1970,2\n"), "line 3"));
  EXPECT_TRUE(contains(refusal("d,y\n1970-01-01,1\n1970-01-02,1\nsoon,2\n"), "is not a date"));
  EXPECT_TRUE(contains(refusal("a,d\n1,1970-01-01\n"), "the target, column 2 \"d\", holds dates"));
  EXPECT_EQ(loaded("@attribute d date 'MM/dd/yyyy'\n@attribute y real\n@data\n01/02/1970,1\n"),
            "d > y: 86400 > 1");
}

TEST_F(DateColumn, AModelLearnsTheDayAndTheWeek) {
  const auto table = [](int first_hour, int step) {
    std::string text = "when,y\n";
    for (int hour = first_hour; hour < 31 * 24; hour += step) {
      const bool weekend = hour / 24 % 7 >= 5;  // 2024 began on a Monday.
      text += fmt::format("2024-01-{:02} {:02}:00,{}\n", 1 + hour / 24, hour % 24,
                          std::sin(hour * 2 * 3.14159265 / 24) + (weekend ? 1 : 0));
    }
    return text;
  };
  // Five rows a day are too few to follow the curve by the time alone.
  write_file("train.csv", table(0, 5));
  write_file("test.csv", table(2, 5));
  output_of("gprelm fit train.csv -o m");
  EXPECT_LT(json_number("gprelm score m test.csv --json", "rmse"), 0.2);
  EXPECT_TRUE(contains(output_of("gprelm info m"), "  date\n"));
}

}  // namespace
}  // namespace gprelm::cli
