// The one interface to every format of data file.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::cli {

/// What the user has said about a text table. The rest is worked out from its first rows.
struct Dialect {
  std::optional<char> delimiter{};  ///< ' ' for runs of spaces and tabs.
  std::optional<char> decimal{};
  std::optional<Index> header_line{};  ///< From 1; 0 for no header.
  std::string encoding{};              ///< Empty for UTF-8.
};

struct Header {
  std::string file{};  ///< What messages call the table.
  /// One for each column; `numbered_name` where the file gives none.
  std::vector<std::string> names{};
  bool named = false;      ///< Whether the file names its columns.
  bool inferred = false;   ///< Whether its place, or its absence, was worked out from the rows.
  bool row_names = false;  ///< Whether the first column only names the rows.
  std::size_t spare = 0;   ///< Empty, unnamed columns after the last. They can be read too.

  /// "column 3", with its name if it has one. Columns count from 0 here and from 1 in messages.
  [[nodiscard]] std::string describe(std::size_t column) const;
};

/// The name of a column that has none: column1, column2, ...
std::string numbered_name(std::size_t column);

enum class Kind { unknown, number, category };

struct Request {
  std::size_t column = 0;
  Kind kind = Kind::unknown;  ///< Unknown: as the values show.
  std::string remedy{};       ///< Ends the message about a value that does not suit the kind.
};

/// One column's values: numbers, or indices into `spellings`. NaN is missing; none is infinite.
struct Cells {
  Kind kind = Kind::unknown;  ///< Stays unknown if every value is missing.
  std::vector<double> values{};
  std::vector<std::string> spellings{};
  Index present = 0;  ///< Values that are not missing.

  View mapped{};  ///< Stands in for `values` where the file's own bytes will do.
  std::shared_ptr<const void> mapping{};

  [[nodiscard]] View view() const {
    return mapping ? mapped : View::col_major(values.data(), std::ssize(values), 1);
  }
};

/// The value in one row of a view's first column.
inline double value_at(const View& view, Index row) {
  const Index i = row * view.row_stride;
  return view.type == View::Type::float32 ? static_cast<const float*>(view.data)[i]
                                          : static_cast<const double*>(view.data)[i];
}

class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] virtual const Header& header() const = 0;

  /// Reads every row of these columns, and can be called once. There is at least one row.
  virtual std::vector<Cells> read(std::span<const Request> requests) = 0;
};

/// Opens a file, or standard input for "-", in the format that its first bytes show. A line that
/// holds all of `expected_names` is known to be the header.
std::unique_ptr<Table> open_table(const std::string& path, const Dialect& dialect,
                                  std::span<const std::string> expected_names = {});

}  // namespace gprelm::cli
