// The values of options. Text that is not one throws `std::invalid_argument`, which says what is.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::cli {

/// A finite number, such as 0.5, 1e-3 or 2^-20.
double parse_number(std::string_view text);

/// A whole number from 1, such as 100, 1e6 or 2^10.
Index parse_count(std::string_view text);

int parse_threads(std::string_view text);
std::uint64_t parse_seed(std::string_view text);

// The next three take lists, with commas between the values.

std::vector<Index> parse_counts(std::string_view text);

/// Empty for "auto".
std::vector<double> parse_numbers_or_auto(std::string_view text);

/// Each value is the nodes of one layer, or of several, as in 50x50x100.
std::vector<std::vector<Index>> parse_layers(std::string_view text);

/// LO,HI.
std::array<double, 2> parse_range(std::string_view text);

/// Bytes, such as 512M or 1.5GiB. K is 1024.
Index parse_size(std::string_view text);

/// A line number, or 0 for "none".
Index parse_header_line(std::string_view text);

/// One character, "tab" or "space".
char parse_delimiter(std::string_view text);

}  // namespace gprelm::cli
