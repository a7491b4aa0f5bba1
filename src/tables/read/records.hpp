// Delimited text as rows of fields, without their quotes and the spaces around them. It follows
// RFC 4180, but a quote that neither opens nor closes a field (5" pipe) is ordinary text.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"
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
    const auto [end, error] = std::from_chars(at_, end_, value);
    if (error != std::errc() || !(std::abs(value) <= largest_number) || !ends_field(end))
      return false;
    end_field(end);
    return true;
  }

  /// The same for at most 15 digits and no exponent, in about half the time. The digits and the
  /// power of ten are then exact doubles, so their quotient is the nearest one, as `from_chars`
  /// gives.
  bool next_short_number(double& value) {
    static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool negative = at_ != end_ && *at_ == '-';
    const char* at = at_ + static_cast<int>(negative);
    std::uint64_t whole = 0;
    const auto take_digits = [&] {
      const char* const first = at;
      for (; at != end_ && is_digit(*at); ++at) whole = 10 * whole + (*at - '0');
      return at - first;
    };
    std::ptrdiff_t digits = take_digits();
    std::ptrdiff_t places = 0;
    if (at != end_ && *at == '.') {
      ++at;
      digits += places = take_digits();
    }
    if (digits == 0 || digits >= std::ssize(powers) || !ends_field(at)) return false;
    value = static_cast<double>(static_cast<std::int64_t>(whole)) / powers[places] *
            (1 - 2 * static_cast<int>(negative));
    end_field(at);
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
