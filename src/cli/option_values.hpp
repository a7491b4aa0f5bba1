// Parsers for the values that only the command line takes. They fail as those of
// base/option_parsers.hpp do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/option_parsers.hpp"
#include "gprelm/view.hpp"

namespace gprelm::cli {

/// A whole number from 1, such as 100, 1e6 or 2^10.
Index parse_count(std::string_view text);

// The next four take lists, with commas between the values.

std::vector<Index> parse_counts(std::string_view text);

/// Empty for "auto".
std::vector<double> parse_numbers_or_auto(std::string_view text);

/// Each value is the nodes of one layer, or of several, as in 50x50x100.
std::vector<std::vector<Index>> parse_layers(std::string_view text);

/// Probabilities between 0 and 1, each as it was spelled.
std::vector<std::string> parse_quantiles(std::string_view text);

/// A line number, or 0 for "none".
Index parse_header_line(std::string_view text);

/// One character, "tab" or "space".
char parse_delimiter(std::string_view text);

}  // namespace gprelm::cli
