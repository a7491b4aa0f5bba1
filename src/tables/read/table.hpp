// The one interface to every format of data file.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/messages.hpp"
#include "tables/read/reading.hpp"

namespace gprelm::tables {

/// What the user has said about a text table. The rest is worked out from its first rows.
struct Dialect {
  std::optional<char> delimiter{};  ///< ' ' for runs of spaces and tabs.
  std::optional<char> decimal{};
  std::optional<Index> header_line{};  ///< From 1; 0 for no header.
  std::string encoding{};              ///< Empty for UTF-8.
  std::vector<std::string> missing{};  ///< More spellings of a missing value.
  std::optional<DateOrder> dates{};
  std::size_t first_index = 1;  ///< The LIBSVM index of the first input of another format's model.
};

/// What a model, or the first file of a fit, leads us to expect.
struct Expected {
  std::vector<std::string> inputs{};
  std::vector<std::string> targets{};
  /// Whether each row gets a line of output. Reading then starts on a slow pipe as soon as these
  /// columns show, and names every row that it skips.
  bool predicting = false;
  Reading remembered{};  ///< It settles what the dialect and the table itself leave open.
};

struct Header {
  std::string file{};  ///< What messages call the table.
  /// One for each column; `numbered_name` where the file gives none.
  std::vector<std::string> names{};
  bool named = false;       ///< Whether the file names its columns.
  bool inferred = false;    ///< Whether its place, or its absence, was worked out from the rows.
  bool row_names = false;   ///< Whether the first column only names the rows.
  bool open_ended = false;  ///< Whether it leaves out columns of zeros, which other files may have.
  std::size_t spare = 0;    ///< Empty, unnamed columns after the last. They can be read too.

  std::optional<char> delimiter{};

  std::vector<std::size_t> targets{};  ///< The columns that the format declares to be targets,
  std::vector<std::size_t> inputs{};   ///< and to be inputs. Empty where it does not say.

  /// "column 3", with its name if it has one. Columns count from 0 here and from 1 in messages.
  [[nodiscard]] std::string describe(std::size_t column) const;
};

/// The name of a column that has none: column1, column2, ...
std::string numbered_name(std::size_t column);

/// Gives a `RowReader`'s values again, for `count` of a table's rows from `first`. Returns how
/// many it wrote: fewer where rows lack a target.
struct Replay {
  Index rows = 0;
  std::function<Index(Index first, Index count, double* values)> read{};
};

class RowReader;

class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] virtual const Header& header() const = 0;

  /// Before `start`, if both are open-ended: takes on the columns that only `other` has.
  virtual void widen(const Table& /*other*/) {}

  /// Tells the reader what the file shows of the columns that it wants.
  virtual void start(RowReader& reader) = 0;

  /// Hands the reader `most` rows, or fewer, even none, if a pipe is slow. False after the last.
  virtual bool read(RowReader& reader, Index most) = 0;

  /// After `start`: if the file is cheap to read again, the way to, once it has been read through.
  [[nodiscard]] virtual std::optional<Replay> replay() const { return {}; }
};

/// Opens a file, or standard input for "-", in the format that its first bytes show. Gives null
/// for one that has no rows.
std::unique_ptr<Table> open_table(const std::string& path, const Dialect& dialect,
                                  const Messages& messages, const Expected& expected = {});

/// What messages call a file.
std::string file_name(const std::string& path);

}  // namespace gprelm::tables
