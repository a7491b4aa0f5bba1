// Groups and times as the numbers that the library takes.
#pragma once

#include <optional>
#include <string_view>

namespace gprelm::tables {

/// A number stands for itself, and other text is hashed. So a group has the same code in every
/// file, and no list of the groups is needed. Model files depend on it.
double group_code(std::string_view text);

/// The seconds since 1970 of an ISO 8601 date, such as 2024-03-09 or 2024-03-09T14:30:05+01:00. A
/// space may replace the T, and slashes the date's hyphens. Without a zone it is taken as UTC.
std::optional<double> to_seconds(std::string_view text);

}  // namespace gprelm::tables
