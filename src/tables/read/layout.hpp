#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "tables/read/sample.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

struct Layout {
  Header header{};
  std::size_t first_row = 0;  ///< The sample's first row of data, if it has one.
};

/// Without the last rows that start with a word and are too short, as a footer's are.
std::span<const SampleRow> without_footer(std::span<const SampleRow> rows, std::size_t width);

/// Tells titles, the header and the data apart, or throws where that would be a guess. With a
/// `header_line` above 0, the sample starts at that line. A line that holds all of
/// `expected_names` is known to be the header.
Layout find_layout(const std::string& file, const Sample& sample, std::optional<Index> header_line,
                   std::span<const std::string> expected_names);

}  // namespace gprelm::tables
