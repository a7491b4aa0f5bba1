#include "tables/read/groups_and_times.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>

#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

/// Takes pieces off the front of a text. Once one is not there, `failed` stays set.
struct Cursor {
  std::string_view rest;
  bool failed = false;

  bool skip(std::string_view one_of) {
    const bool found = !rest.empty() && one_of.find(rest.front()) != std::string_view::npos;
    if (found) rest.remove_prefix(1);
    return found;
  }

  unsigned digits(std::size_t fewest, std::size_t most, unsigned largest) {
    const std::size_t count = std::min({rest.find_first_not_of("0123456789"), rest.size(), most});
    const std::size_t value = to_count(rest.substr(0, count)).value_or(0);
    failed = failed || count < fewest || value > largest;
    rest.remove_prefix(count);
    return static_cast<unsigned>(value);
  }
};

double take_time_of_day(Cursor& cursor) {
  double seconds = 3600.0 * cursor.digits(1, 2, 24);
  if (cursor.skip(":")) seconds += 60.0 * cursor.digits(2, 2, 59);
  if (cursor.skip(":")) seconds += cursor.digits(2, 2, 60);
  if (cursor.skip(".,")) {
    const auto before = static_cast<double>(cursor.rest.size());
    const double fraction = cursor.digits(1, 9, 999'999'999);
    seconds += fraction * std::pow(10.0, static_cast<double>(cursor.rest.size()) - before);
  }
  cursor.skip(" ");
  const double sign = cursor.rest.starts_with('-') ? 1 : -1;
  if (cursor.skip("Z") || !cursor.skip("+-")) return seconds;
  seconds += sign * 3600 * cursor.digits(2, 2, 23);
  cursor.skip(":");
  return seconds + sign * 60 * cursor.digits(0, 2, 59);
}

}  // namespace

double group_code(std::string_view text) {
  const std::optional<double> number = to_number(text);
  if (number && std::abs(*number) < 0x1p53) return *number;
  std::uint64_t hash = 0xcbf29ce484222325ULL;  // FNV-1a.
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3ULL;
  return static_cast<double>((hash ^ (hash >> 53U)) & ((std::uint64_t{1} << 53U) - 1));
}

std::optional<double> to_seconds(std::string_view text) {
  using namespace std::chrono;
  Cursor cursor{text};
  const year own_year(static_cast<int>(cursor.digits(4, 4, 9999)));
  if (!cursor.skip("-/")) return {};
  const month own_month(cursor.digits(1, 2, 12));
  const year_month_day date(own_year, own_month,
                            day(cursor.skip("-/") ? cursor.digits(1, 2, 31) : 1));
  const double within_day = cursor.skip("T ") ? take_time_of_day(cursor) : 0;
  if (cursor.failed || !cursor.rest.empty() || !date.ok()) return {};
  return 86400 * static_cast<double>(sys_days(date).time_since_epoch().count()) + within_day;
}

}  // namespace gprelm::tables
