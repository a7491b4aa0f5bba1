// What the text of one field means.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gprelm::tables {

/// How a table writes its numbers.
struct Notation {
  char decimal = '.';
  bool grouped = false;  ///< Whether the other mark may separate thousands.
};

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Without the spaces, or the spaces and tabs, at each end.
std::string_view trimmed(std::string_view text);
std::string_view without_blanks(std::string_view text);

/// Removes what precedes the first blank of `text`, and the blanks there, and gives the former.
std::string_view pop_word(std::string_view& text);

std::string lowercase(std::string_view text);

/// Empty, ?, NA, NaN or <null>.
bool is_missing(std::string_view text);

/// The number that the whole of `text` spells. It may be infinite or NaN.
std::optional<double> to_number(std::string_view text, Notation notation = {});

/// The whole number, without a sign, that the whole of `text` spells.
std::optional<std::size_t> to_count(std::string_view text);

/// Whether it is a number in any notation.
bool is_number(std::string_view text);

/// A date or a time of day.
bool is_date(std::string_view text);

/// A number with something around it, such as $12, 3.5 kg or 1 200.
bool is_quantity(std::string_view text);

/// One spelling for each number. Other text stays as it is.
std::string canonical(std::string_view text);

}  // namespace gprelm::tables
