#include "tables/read/dates.hpp"

#include <algorithm>
#include <chrono>
#include <string>

#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

/// Counted in whole microseconds and divided once, a time is the same from text as from a frame.
using Time = std::chrono::microseconds;

constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> weekday_names{
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// Takes pieces off the front of a text. Once one is not there, `failed` stays set.
struct Cursor {
  std::string_view rest;
  bool failed = false;

  bool skip(std::string_view one_of) {
    const bool found = !rest.empty() && one_of.find(rest.front()) != std::string_view::npos;
    if (found) rest.remove_prefix(1);
    return found;
  }

  [[nodiscard]] std::size_t run(bool (*test)(char)) const {
    return std::ranges::find_if_not(rest, test) - rest.begin();
  }

  unsigned digits(std::size_t fewest, std::size_t most, unsigned largest) {
    const std::size_t count = std::min(run(is_digit), most);
    const std::size_t value = to_count(rest.substr(0, count)).value_or(0);
    failed = failed || count < fewest || value > largest;
    rest.remove_prefix(count);
    return static_cast<unsigned>(value);
  }

  /// Takes one of the names, or its first three letters or more. Gives its number from 1, or 0.
  template <std::size_t size>
  unsigned name(const std::array<std::string_view, size>& names) {
    const std::size_t length = run(is_letter);
    if (length == 0) return 0;
    const std::string word = lowercase(rest.substr(0, length));
    for (unsigned at = 0; at < size; ++at) {
      if (length < 3 ? names[at] != word : !names[at].starts_with(word)) continue;
      rest.remove_prefix(length);
      return at + 1;
    }
    return 0;
  }
};

Time take_zone(Cursor& cursor) {
  using namespace std::chrono;
  cursor.name(std::array<std::string_view, 3>{"z", "utc", "gmt"});
  const int sign = cursor.rest.starts_with('-') ? -1 : 1;
  if (!cursor.skip("+-")) return {};
  const hours whole(cursor.digits(2, 2, 23));
  cursor.skip(":");
  return sign * (whole + minutes(cursor.digits(0, 2, 59)));
}

Time take_time_of_day(Cursor& cursor) {
  using namespace std::chrono;
  unsigned hour = cursor.digits(1, 2, 24);
  Time time{};
  if (cursor.skip(":")) time += minutes(cursor.digits(2, 2, 59));
  if (cursor.skip(":")) {
    time += seconds(cursor.digits(2, 2, 60));
    if (cursor.skip(".,")) {
      for (Time step = seconds(1); cursor.run(is_digit) > 0;)
        time += (step /= 10) * cursor.digits(1, 1, 9);
    }
  }
  cursor.skip(" ");
  if (const unsigned half = cursor.name(std::array<std::string_view, 2>{"am", "pm"})) {
    cursor.failed = cursor.failed || hour > 12;
    hour = hour % 12 + 12 * (half - 1);
    cursor.skip(" ");
  }
  return hours(hour) + time - take_zone(cursor);
}

/// A date as it is written, before it is known which part is which.
struct WrittenDate {
  struct Part {
    unsigned value = 1;
    std::size_t digits = 1;  ///< 0 for a month's name.
  };

  std::array<Part, 3> parts{};
  bool dotted = false;

  /// The order that its form alone shows.
  [[nodiscard]] std::optional<DateOrder> own_order() const {
    if (parts[0].digits == 4) return DateOrder::ymd;
    if (parts[0].digits == 0) return DateOrder::mdy;
    if (parts[1].digits == 0) return DateOrder::dmy;
    return {};
  }

  [[nodiscard]] std::optional<Time> in_order(DateOrder order) const {
    using namespace std::chrono;
    const Part y = parts[order == DateOrder::ymd ? 0 : 2];
    const Part m = parts[order == DateOrder::mdy ? 0 : 1];
    const Part d = parts[order == DateOrder::dmy ? 0 : (order == DateOrder::mdy ? 1 : 2)];
    if ((y.digits != 2 && y.digits != 4) || m.digits > 2 || d.digits == 0 || d.digits > 2)
      return {};
    const unsigned century = y.value < 69 ? 2000 : 1900;  // As POSIX has it.
    const year_month_day date(year(static_cast<int>(y.value + (y.digits == 2 ? century : 0))),
                              month(m.value), day(d.value));
    if (!date.ok()) return {};
    return sys_days(date).time_since_epoch();
  }

  [[nodiscard]] std::optional<Time> read(std::optional<DateOrder> order) const {
    if (const auto own = own_order()) return in_order(*own);
    if (order) return in_order(*order);
    if (parts[2].digits != 4) return {};
    const auto day_first = in_order(DateOrder::dmy);
    const auto month_first = in_order(DateOrder::mdy);
    if (dotted) return day_first;
    if (!day_first) return month_first;
    return !month_first || month_first == day_first ? day_first : std::nullopt;
  }
};

WrittenDate take_date(Cursor& cursor) {
  if (cursor.name(weekday_names) > 0) {
    while (cursor.skip(", ")) continue;
  }
  WrittenDate date;
  for (std::size_t at = 0; at < date.parts.size(); ++at) {
    // A year and a month stand for the month's first day.
    if (at == 2 && cursor.rest.empty() && date.parts[0].digits == 4 && !date.dotted) break;
    if (at == 1) date.dotted = cursor.rest.starts_with('.');
    const bool marked = at > 0 && cursor.skip("-/.,");
    if (at > 0) cursor.skip(" ");
    if (const unsigned month = cursor.name(month_names)) {
      date.parts[at] = {month, 0};
      continue;
    }
    if (at > 0 && !marked && date.parts[at - 1].digits > 0 && date.parts[0].digits > 0)
      cursor.failed = true;
    const std::size_t digits = cursor.run(is_digit);
    date.parts[at] = {cursor.digits(digits, 4, 9999), digits};
    cursor.failed = cursor.failed || digits == 0;
  }
  return date;
}

}  // namespace

std::optional<double> to_seconds(std::string_view text, std::optional<DateOrder> order) {
  Cursor cursor{trimmed(text)};
  std::optional<Time> time = Time();
  const bool has_date = !cursor.rest.substr(cursor.run(is_digit)).starts_with(':');
  if (has_date) time = take_date(cursor).read(order);
  // Without a date, 08:00-09:00 is a range, and not a time with its zone.
  if (!time || cursor.failed || (!has_date && text.find('-') != std::string_view::npos)) return {};
  if (!has_date || cursor.skip("T ,:")) {
    cursor.skip(" ");
    *time += take_time_of_day(cursor);
  }
  if (cursor.failed || !cursor.rest.empty()) return {};
  return static_cast<double>(time->count()) / 1e6;
}

bool is_date(std::string_view text) {
  return to_seconds(text, DateOrder::dmy) || to_seconds(text, DateOrder::mdy) ||
         to_seconds(text, DateOrder::ymd);
}

std::optional<DateOrder> order_shown(std::string_view text) {
  const bool day_first = to_seconds(text, DateOrder::dmy).has_value();
  const bool month_first = to_seconds(text, DateOrder::mdy).has_value();
  if (day_first == month_first || !to_seconds(text)) return {};
  return day_first ? DateOrder::dmy : DateOrder::mdy;
}

}  // namespace gprelm::tables
