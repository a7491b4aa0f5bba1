// Delimited text as rows of fields, without their quotes and the spaces around them. It follows
// RFC 4180, but a quote that neither opens nor closes a field (5" pipe) is ordinary text.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/read/decimal.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {

/// Steps through the fields of some whole lines. The delimiter ' ' stands for any run of spaces and
/// tabs.
class FieldCursor {
 public:
  FieldCursor(std::string_view text, char delimiter, Index line)
      : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter), line_(line) {}

  /// From now on, a quote that is not closed on its own line is ordinary text.
  void keep_to_lines() { multiline_ = false; }

  [[nodiscard]] const char* place() const { return at_; }
  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] Index line() const { return line_; }
  /// Whether the text ended within quotes.
  [[nodiscard]] bool open_quote() const { return open_quote_; }

  /// Steps past the line instead if it is blank. `has_field` is then false.
  void start_row() {
    skip_padding();
    has_field_ = !end_line();
  }
  [[nodiscard]] bool has_field() const { return has_field_; }

  /// Its text still has two quotes for each that it stands for.
  Field next();

  /// Takes the next field only if it is a plain number within the limit. Most are, and this finds
  /// their ends as it reads them.
  bool next_number(double& value) {
    const char* end = read_decimal(at_, end_, value);
    if (end == nullptr) {
      const std::from_chars_result result = std::from_chars(at_, end_, value);
      if (result.ec != std::errc()) return false;
      end = result.ptr;
    }
    if (!(std::abs(value) <= largest_number) || !ends_field(end)) return false;
    end_field(end);
    return true;
  }

 private:
  [[nodiscard]] bool ends_field(const char* at) const {
    return at == end_ || *at == delimiter_ || *at == '\n' || *at == '\r' ||
           (delimiter_ == ' ' && *at == '\t');
  }
  [[nodiscard]] bool is_padding(char byte) const {
    return is_blank(byte) && (byte != delimiter_ || byte == ' ');
  }
  void skip_padding() {
    while (at_ != end_ && is_padding(*at_)) ++at_;
  }
  bool end_line();
  void end_field(const char* at) {
    at_ = at;
    if (delimiter_ != ' ' && at_ != end_ && *at_ == delimiter_) {
      ++at_;
    } else {
      start_row();
    }
  }
  bool take_quoted(Field& field);

  const char* at_;
  const char* end_;
  char delimiter_;
  Index line_;
  bool has_field_ = false;
  bool multiline_ = true;
  bool open_quote_ = false;
};

/// One row, which may span lines. Its fields last as long as it and the text do.
struct Record {
  enum class Fault { none, open_quote, long_line, wide_line };

  Index line = 0;               ///< Where it starts, from 1.
  std::string_view text{};      ///< Without its line ending.
  std::vector<Field> fields{};  ///< None for a blank line.
  Fault fault = Fault::none;
  std::forward_list<std::string> unescaped{};

  /// Replaces this with the cursor's next row.
  void read(FieldCursor& cursor);

  /// Whether no field has any text.
  [[nodiscard]] bool empty() const { return width_within(0) == 0; }
  /// The number of fields, without empty ones at the end that lie beyond `width`.
  [[nodiscard]] std::size_t width_within(std::size_t width) const;
};

/// Throws unless there is no fault.
void check_record(const std::string& file, Record::Fault fault, Index line);

}  // namespace gprelm::tables
