// *Asides* are the lines below a header that are not rows of data: units, comments and footers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "tables/read/records.hpp"
#include "tables/read/sample.hpp"

namespace gprelm::tables {

/// False for a first field that rules out a comment or a line of totals.
bool may_start_aside(std::string_view first_field);

/// Tells rows from other lines by what the table's columns hold.
class Asides {
 public:
  /// `rows` are a sample of the data, in a table of `width` columns.
  Asides(std::span<const SampleRow> rows, std::size_t width, char delimiter);

  /// Whether the first of these rows, right below the header, gives the columns' units or rules
  /// them off.
  [[nodiscard]] bool starts_with_units(std::span<const SampleRow> rows) const;

  /// A comment may stand anywhere.
  [[nodiscard]] bool is_comment(const Record& record) const;

  /// Whether it is a footer if no row follows. A last row that is faulty or cut short is not.
  [[nodiscard]] bool may_be_footer(const Record& record) const;

  enum class Verdict { no, perhaps, yes };
  /// Whether the lines of a record that spans several would each be a row by itself. Its quotes are
  /// then strays, such as ditto marks, and have swallowed those rows.
  [[nodiscard]] Verdict swallows_rows(const Record& record) const;

 private:
  [[nodiscard]] bool all_text() const { return std::ranges::count(numeric_, true) == 0; }
  [[nodiscard]] bool has_number(const Record& record) const;
  [[nodiscard]] bool is_row(std::string_view line) const;

  char delimiter_;
  std::vector<bool> numeric_;  ///< For each column.
  bool totals_recur_ =
      false;  ///< Whether a word such as Total is one of the first column's values.
};

}  // namespace gprelm::tables
