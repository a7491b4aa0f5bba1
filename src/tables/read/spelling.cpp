#include "tables/read/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/option_parsers.hpp"

namespace gprelm::tables {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  // from_chars does not say whether the number is too large or too small.
  return error == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

/// Whether `mark` stands before every third digit of the whole part, and nowhere else.
bool groups_thousands(std::string_view text, char mark, char decimal) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find(decimal));
  if (whole.size() % 4 == 0 || whole.front() == '0' || text.rfind(mark) > whole.size()) {
    return false;
  }
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if ((whole.size() - i) % 4 == 0 ? whole[i] != mark : !is_digit(whole[i])) return false;
  }
  return true;
}

/// The text with 9 for each run of digits and a for each run of letters.
std::string shape_of(std::string_view text) {
  std::string shape;
  for (const char c : trimmed(text)) {
    if (!is_digit(c) && !is_letter(c)) {
      shape += c;
    } else if (const char run = is_digit(c) ? '9' : 'a'; !shape.ends_with(run)) {
      shape += run;
    }
  }
  return shape;
}

bool names_month(std::string_view text) {
  constexpr std::array months = {"jan", "feb", "mar", "apr", "may", "jun",
                                 "jul", "aug", "sep", "oct", "nov", "dec"};
  const std::string lower = lowercase(text);
  return std::ranges::any_of(
      months, [&](const char* month) { return lower.find(month) != std::string_view::npos; });
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::string_view without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view pop_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
  text = without_blanks(text.substr(word.size()));
  return word;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_missing(std::string_view text) {
  text = trimmed(text);
  return text.empty() || text == "?" || text == "NA" || text == "NaN" || text == "nan" ||
         text == "<null>";
}

std::optional<double> to_number(std::string_view text, Notation notation) {
  text = trimmed(text);
  if (notation.decimal == '.' && !notation.grouped) return plain_number(text);
  const char other = notation.decimal == '.' ? ',' : '.';
  std::string plain(text);
  if (text.find(other) != std::string_view::npos) {
    if (!notation.grouped || !groups_thousands(text, other, notation.decimal)) return {};
    std::erase(plain, other);
  }
  if (text.ends_with(',')) return {};
  std::ranges::replace(plain, ',', '.');
  return plain_number(plain);
}

std::optional<std::size_t> to_count(std::string_view text) {
  return detail::from_all_chars<std::size_t>(text);
}

bool is_number(std::string_view text) {
  return to_number(text) || to_number(text, {'.', true}) || to_number(text, {',', true});
}

bool is_date(std::string_view text) {
  constexpr std::array in_digits = {"9-9-9", "9/9/9", "9.9.9", "9. 9. 9", "9:9"};
  constexpr std::array with_month = {"9-a-9",  "9/a/9", "9 a 9",    "9. a 9",
                                     "a 9, 9", "a 9 9", "a, 9 a 9", "a a 9"};
  const std::string shape = shape_of(text);
  const auto begins = [&](const char* start) { return shape.starts_with(start); };
  return !is_number(text) && (std::ranges::any_of(in_digits, begins) ||
                              (std::ranges::any_of(with_month, begins) && names_month(text)));
}

bool is_quantity(std::string_view text) {
  const std::string shape = shape_of(text);
  const std::size_t first = shape.find('9');
  if (first == std::string_view::npos) return false;
  const std::string digits = shape.substr(first, shape.rfind('9') + 1 - first);
  if (digits.find_first_of("a-/_:") != std::string_view::npos) return false;
  // After a word, a whole number is part of a name (Room 12), but a fraction is not (EUR 1.50).
  return shape.find('a') > first || (shape.starts_with("a 9") && digits.size() > 1);
}

std::string canonical(std::string_view text) {
  constexpr double exact_integers = 0x1p53;
  const std::optional<double> number = to_number(text);
  return number && std::abs(*number) < exact_integers ? fmt::to_string(*number) : std::string(text);
}

}  // namespace gprelm::tables
