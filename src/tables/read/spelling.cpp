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

constexpr double exact_integers = 0x1p53;

std::optional<double> c_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  // from_chars does not say whether the number is too large or too small.
  return error == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

/// Fortran writes 1.5D+03, and leaves out the letter before three digits, as in 0.1500-103. A code
/// such as 3D2 and a range such as 0.5-100 are not numbers.
std::optional<double> fortran_number(std::string_view text) {
  const std::size_t mark = text.find_first_of("DdQq+-", 1);
  if (mark == std::string_view::npos || mark + 1 == text.size()) return {};
  const std::size_t point = text.find('.');
  const bool lettered = is_letter(text[mark]);
  const bool plausible = lettered ? point < mark || !is_digit(text[mark + 1])
                                  : point < mark && mark - point > 4 && text.size() - mark == 4;
  if (!plausible) return {};
  return c_number(
      fmt::format("{}e{}", text.substr(0, mark), text.substr(mark + (lettered ? 1 : 0))));
}

std::optional<double> plain_number(std::string_view text) {
  if (const std::optional<double> number = c_number(text)) return number;
  if (text.empty() || is_letter(text.front())) return {};
  constexpr std::string_view typeset_minus = "−";
  if (text.starts_with(typeset_minus))
    return c_number(fmt::format("-{}", text.substr(typeset_minus.size())));
  return fortran_number(text);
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

bool is_missing_number(std::string_view text) {
  constexpr std::array<std::string_view, 24> marks{
      "#N/A",   "#N/A N/A", "#NA",     "#DIV/0!",  "#VALUE!", "#NUM!",   "#NULL!", "#REF!",
      "#NAME?", "N/A",      "n/a",     "NULL",     "null",    "(null)",  "\\N",    "None",
      "<NA>",   "NaT",      "1.#QNAN", "-1.#QNAN", "1.#IND",  "-1.#IND", ".",      "._"};
  text = trimmed(text);
  // SAS and Stata tell the reasons for a gap apart as .A to .Z.
  const bool lettered = text.size() == 2 && text[0] == '.' && is_letter(text[1]);
  return is_missing(text) || lettered || std::ranges::find(marks, text) != marks.end();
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

bool is_word(std::string_view text) { return !is_number(text) && !is_missing_number(text); }

bool needs_decimal(std::string_view text, char mark) {
  return text.find(mark) != std::string_view::npos && to_number(text, {mark, true}) &&
         !to_number(text, {mark == '.' ? ',' : '.', true});
}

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

std::string canonical(std::string_view text) {
  text = trimmed(text);
  const std::string lower = lowercase(text);
  if (lower == "true" || lower == "false") return lower == "true" ? "1" : "0";
  const std::optional<double> number = to_number(text);
  return number && std::abs(*number) < exact_integers ? fmt::to_string(*number + 0.0)
                                                      : std::string(text);
}

double group_code(std::string_view text) {
  const std::optional<double> number = to_number(text);
  if (number && std::abs(*number) < exact_integers) return *number;
  std::uint64_t hash = 0xcbf29ce484222325ULL;  // FNV-1a.
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3ULL;
  return static_cast<double>((hash ^ (hash >> 53U)) & ((std::uint64_t{1} << 53U) - 1));
}

}  // namespace gprelm::tables
