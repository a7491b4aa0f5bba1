// What the text of one field means. These rules hold for every format, and for Python's frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gprelm::tables {

struct Field {
  /// How surely it is text, even where it is spelled like a missing value.
  enum class Form : std::uint8_t {
    bare,
    quoted,
    typed  ///< From a format that marks its missing values in another way.
  };

  std::string_view text{};
  Form form = Form::bare;
};

/// How a table writes its numbers.
struct Notation {
  char decimal = '.';
  bool grouped = false;  ///< Whether the other mark may separate thousands.

  bool operator==(const Notation&) const = default;
};

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Without the spaces, or the spaces and tabs, at each end.
std::string_view trimmed(std::string_view text);
std::string_view without_blanks(std::string_view text);

/// Removes what precedes the first blank of `text`, and the blanks there, and gives the former.
std::string_view pop_word(std::string_view& text);

std::string lowercase(std::string_view text);

/// Empty, ?, NA, NaN or <null>: missing in a column of any kind.
bool is_missing(std::string_view text);

/// Those, and what spreadsheets, SAS, SQL and pandas write for a missing number or date. Among
/// categories, such text as None or N/A is one more.
bool is_missing_number(std::string_view text);

/// The number that the whole of `text` spells. It may be infinite or NaN.
std::optional<double> to_number(std::string_view text, Notation notation = {});

/// The whole number, without a sign, that the whole of `text` spells.
std::optional<std::size_t> to_count(std::string_view text);

/// Whether it is a number in any notation.
bool is_number(std::string_view text);

/// Neither a number, nor the mark of a missing one.
bool is_word(std::string_view text);

/// Whether it is a number that only this decimal mark can read.
bool needs_decimal(std::string_view text, char mark);

/// The text with 9 for each run of digits and a for each run of letters.
std::string shape_of(std::string_view text);

/// One spelling for all the ways in which files and frames write a value: 1, 1.0 and TRUE, or a
/// word with spaces around it and without.
std::string canonical(std::string_view text);

/// A number stands for itself, and other text is hashed. So a group has the same code in every
/// file, and no list of the groups is needed. Model files depend on it.
double group_code(std::string_view text);

}  // namespace gprelm::tables
