// A text table's first rows, and the delimiter and notation that they show.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/read/records.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {

struct SampleRow {
  Index line = 0;
  std::vector<std::string> fields{};

  /// Empty beyond the last field.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? trimmed(fields[column]) : std::string_view();
  }
};

struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows{};
  std::size_t width = 0;  ///< The commonest number of fields.
  Records::End end = Records::End::clean;
  Index end_line = 0;
};

/// Splits `head` at `delimiter`, or at the one that makes the best table of it.
Sample take_sample(std::string_view head, Index first_line, std::optional<char> delimiter);

/// What one column of some rows holds, apart from missing values.
struct Census {
  Index numbers = 0;
  Index words = 0;

  [[nodiscard]] bool numeric() const { return numbers > 0 && numbers >= words; }
};

Census take_census(std::span<const SampleRow> rows, std::size_t column);

/// Whether some number in the column can only be read with this decimal mark.
bool needs_decimal(std::span<const SampleRow> rows, std::size_t column, char mark);

}  // namespace gprelm::tables
