#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "cli/table/sample.hpp"
#include "cli/table/table.hpp"

namespace gprelm::cli {

struct Layout {
  Header header{};
  std::size_t first_row = 0;  ///< The sample's first row of data.
};

/// Tells titles, the header and the data apart, or throws where that would be a guess. With a
/// `header_line` above 0, the sample starts at that line.
Layout find_layout(const std::string& file, const Sample& sample, std::optional<Index> header_line,
                   std::span<const std::string> expected_names);

}  // namespace gprelm::cli
