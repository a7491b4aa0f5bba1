#pragma once

#include <csv.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::cli {

/// The most bytes in one row of a text table.
inline constexpr std::size_t longest_line = std::size_t{64} << 20U;

struct Record {
  Index line = 0;  ///< Where it starts, from 1.
  std::vector<std::string_view> fields{};
};

/// Splits text into rows of fields, without their quotes and the spaces around them.
class Records {
 public:
  enum class End { clean, open_quote, long_line };

  /// `more` gives the text a block at a time, then nothing. The delimiter ' ' stands for any run of
  /// spaces and tabs.
  Records(std::function<std::string_view()> more, char delimiter, Index first_line);
  ~Records();
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  /// The next row that is not empty, valid until the next call, or null at the end.
  const Record* next();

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
  void parse_block();

  std::function<std::string_view()> more_;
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

}  // namespace gprelm::cli
