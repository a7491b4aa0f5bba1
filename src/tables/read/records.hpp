#pragma once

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

/// Splits text into rows of fields, without their quotes and the spaces around them. It follows
/// RFC 4180, but a quote that neither opens nor closes a field (5" pipe) is ordinary text.
class Records {
 public:
  enum class End { clean, open_quote, long_line, wide_line };

  /// The delimiter ' ' stands for any run of spaces and tabs.
  Records(char delimiter, Index first_line) : delimiter_(delimiter), line_(first_line) {}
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

  enum class Place {
    before_row,
    before_field,
    in_bare_field,
    in_quotes,
    after_quote  ///< Which closes the field only if nothing but blanks follows it there.
  };

  void split(std::string_view block);
  void take(char byte);
  void end_field();
  void end_row(char ending);
  [[nodiscard]] bool is_blank(char byte) const {
    return (byte == ' ' || byte == '\t') && byte != delimiter_;
  }
  [[nodiscard]] bool ends_field(char byte) const {
    return byte == delimiter_ || byte == '\n' || byte == '\r';
  }
  void drop_finished_rows();

  char delimiter_;
  Place place_ = Place::before_row;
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
