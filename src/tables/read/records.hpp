#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::tables {

struct Record {
  Index line = 0;  ///< Where it starts, from 1.
  std::vector<std::string_view> fields{};
};

/// Splits text into rows of fields, without their quotes and the spaces around them.
class Records {
 public:
  enum class End { clean, open_quote, long_line, wide_line };

  /// The delimiter ' ' stands for any run of spaces and tabs.
  Records(char delimiter, Index first_line);
  ~Records();
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  /// Takes more text, once `next` has given all the rows so far. An empty block ends the text.
  void add(std::string_view block);

  /// The next whole row that is not empty, valid until the next call, or null.
  const Record* next();

  [[nodiscard]] bool ended() const { return ended_; }

  /// Why the rows ended, and on which line.
  [[nodiscard]] End end() const { return end_; }
  [[nodiscard]] Index line() const { return line_; }

  /// Rows of bare delimiters that were passed over on the way to a later row.
  [[nodiscard]] Index empty_rows() const { return empty_rows_; }

 private:
  struct Row {
    Index line;
    std::size_t end;  ///< In `bounds_`.
  };

  static void on_field(void* text, std::size_t size, void* self);
  static void on_row(int ending, void* self);
  void drop_finished_rows();

  bool whitespace_;
  csv_parser parser_{};
  std::string spaced_;                  ///< A block with spaces for its tabs.
  std::string text_;                    ///< The fields of a block, end to end.
  std::vector<std::size_t> bounds_{0};  ///< Field i runs from bounds_[i] to bounds_[i + 1].
  std::vector<Row> rows_;
  std::size_t next_row_ = 0;
  std::size_t open_field_ = 0;  ///< The first field of the unfinished row.
  std::size_t open_bytes_ = 0;  ///< Bytes parsed since a row was last finished.
  Record record_;
  Index line_;
  Index empty_rows_ = 0;
  Index empty_run_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
  End end_ = End::clean;
};

}  // namespace gprelm::tables
