// A text table's first rows, and the delimiter that they show.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/read/records.hpp"
#include "tables/read/table.hpp"
#include "tables/read/text_rules.hpp"

namespace gprelm::tables {

struct SampleRow {
  Index line = 0;
  std::vector<std::string> fields{};
  /// Where the next line starts in the head, and its number.
  std::size_t end = 0;
  Index next_line = 0;
  bool quotes_text = false;  ///< Whether a field has quotes that it does not need.

  /// Empty beyond the last field.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? trimmed(fields[column]) : std::string_view();
  }
};

struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows{};
  std::size_t width = 0;                      ///< The commonest number of fields.
  Record::Fault fault = Record::Fault::none;  ///< What ended the rows, and on which line.
  Index end_line = 0;
};

/// The number of the first line that is read.
Index first_line(const Dialect& dialect);

/// Whether there are names, and the row has each of them.
bool holds_all(const SampleRow& row, std::span<const std::string> names);

/// Splits `head` at the dialect's delimiter, or else at the one that makes the best table of it.
/// The user's marks of a missing value become NA.
Sample take_sample(std::string_view head, const Dialect& dialect, const Expected& expected);

Census take_census(std::span<const SampleRow> rows, std::size_t column);

}  // namespace gprelm::tables
