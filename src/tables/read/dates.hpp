// Dates and times as the numbers that the library takes: seconds since 1970.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gprelm::tables {

/// Of the day, month and year in a date such as 01/02/2024 or 01/02/24.
enum class DateOrder : std::uint8_t { dmy, mdy, ymd };
inline constexpr std::array<std::string_view, 3> date_order_names{"dmy", "mdy", "ymd"};

/// Reads a date, a time of day, or both: 2024-03-09T14:30:05+01:00, 9 Mar 2024, 09.03.2024,
/// 3/9/2024 2:30 PM. Without a zone it is taken as UTC. Without an `order`, a date that could be
/// read in two ways gives nothing.
std::optional<double> to_seconds(std::string_view text, std::optional<DateOrder> order = {});

/// Whether `to_seconds` reads it in some order.
bool is_date(std::string_view text);

/// The only order that can read it, as for 13/01/2024, if other dates of its form need one.
std::optional<DateOrder> order_shown(std::string_view text);

}  // namespace gprelm::tables
