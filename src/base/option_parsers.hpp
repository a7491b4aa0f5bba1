// Parsers for the values of options, which the command line and C both take as text.
//
// A parser only reads the spelling: the library checks a value's range when it uses it. Given text
// that it cannot read, a parser throws `std::invalid_argument`, whose message completes the
// sentence "expected ...".
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/method.hpp"
#include "gprelm/view.hpp"

namespace gprelm::detail {

inline void expect_text(bool holds, const char* expected) {
  if (!holds) throw std::invalid_argument(expected);
}

/// The whole of `text` as a `T`, in the spelling of `std::from_chars`.
template <class T>
std::optional<T> from_all_chars(std::string_view text) {
  T value{};
  const char* end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` bounds it.
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// The value of a number or a power, such as 0.5, 1e-3 or 2^-20. Nothing for other text.
inline std::optional<double> number_or_power(std::string_view text) {
  const auto number = [](std::string_view part) {
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    if (part.starts_with('+') && !part.starts_with("+-")) part.remove_prefix(1);
    return from_all_chars<double>(part);
  };
  const std::size_t caret = text.find('^');
  const std::optional<double> base = number(text.substr(0, caret));
  if (!base || caret == std::string_view::npos) return base;
  const std::optional<double> exponent = number(text.substr(caret + 1));
  if (!exponent) return {};
  return std::copysign(std::pow(std::abs(*base), *exponent), *base);
}

/// As `number_or_power`, if the value is whole and lies in [least, limit).
inline std::optional<Index> whole_number_in(std::string_view text, double least, double limit) {
  const std::optional<double> value = number_or_power(text);
  if (!(value && *value >= least && *value < limit && *value == std::floor(*value))) return {};
  return static_cast<Index>(*value);
}

inline double parse_number(std::string_view text) {
  const std::optional<double> value = number_or_power(text);
  expect_text(value.has_value(), "a number, such as 0.5 or 2^-20");
  return *value;
}

/// For a signed `T`.
template <class T>
T parse_whole(std::string_view text) {
  // Digits alone do not pass through a double, which would round a long number.
  if (const std::optional<T> exact = from_all_chars<T>(text)) return *exact;
  const std::optional<double> value = number_or_power(text);
  expect_text(value && *value == std::floor(*value), "a whole number, such as 100 or 1e6");
  expect_text(std::abs(*value) < std::ldexp(1, std::numeric_limits<T>::digits),
              "a number with fewer digits, as this one is out of range");
  return static_cast<T>(*value);
}

inline std::uint64_t parse_seed(std::string_view text) {
  if (const auto exact = from_all_chars<std::uint64_t>(text)) return *exact;
  // Above 2^53 a double may have been rounded, and so would be another seed.
  const std::optional<Index> seed = whole_number_in(text, 0, 0x1p53);
  expect_text(seed.has_value(), "a whole number from 0 to 18446744073709551615");
  return *seed;
}

/// Bytes, such as 1000, 512M or 1.5GiB. K is 1024.
inline Index parse_size(std::string_view text) {
  if (const std::optional<Index> exact = from_all_chars<Index>(text)) return *exact;
  const auto remove_last = [&](std::string_view letters) {
    const std::size_t place = text.empty() ? std::string_view::npos : letters.find(text.back());
    if (place != std::string_view::npos) text.remove_suffix(1);
    return place;
  };
  if (remove_last("bB") != std::string_view::npos) remove_last("iI");
  const std::size_t unit = remove_last("kKmMgGtT");
  const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit / 2 + 1);
  const double bytes = std::ldexp(number_or_power(text).value_or(0), shift);
  expect_text(bytes >= 1 && bytes < 0x1p62, "a size, such as 512M or 2G");
  return static_cast<Index>(bytes);
}

inline bool parse_switch(std::string_view text) {
  const bool on = text == "on" || text == "1";
  expect_text(on || text == "off" || text == "0", "on or off");
  return on;
}

inline std::string parse_text(std::string_view text) { return std::string(text); }

inline std::array<double, 2> parse_range(std::string_view text) {
  expect_text(std::ranges::count(text, ',') == 1, "two numbers LO,HI, such as -1,1");
  const std::size_t comma = text.find(',');
  return {parse_number(text.substr(0, comma)), parse_number(text.substr(comma + 1))};
}

/// A list of what `parse` reads.
template <auto parse, char separator = ','>
auto list_of(std::string_view text) {
  std::vector<decltype(parse(text))> values;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    values.push_back(parse(text.substr(0, end)));
  }
  return values;
}

/// What `parse` reads, or nothing for "auto".
template <auto parse>
auto or_auto(std::string_view text) {
  return text == "auto" ? std::nullopt : std::optional(parse(text));
}

/// Stands in place of a parser for an enum, so that help and messages can list its words.
template <class Enum>
struct Choice {
  std::vector<std::string_view> words;  ///< In the order of the enumerators.

  [[nodiscard]] std::optional<Enum> find(std::string_view text) const {
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) return {};
    return static_cast<Enum>(word - words.begin());
  }

  [[nodiscard]] std::string joined(std::string_view separator) const {
    std::string text;
    for (const std::string_view word : words) {
      text.append(text.empty() ? "" : separator).append(word);
    }
    return text;
  }
};

inline NodeKind parse_node_kind(std::string_view text) {
  const auto kind = Choice<NodeKind>{{node_kind_names.begin(), node_kind_names.end()}}.find(text);
  expect_text(kind.has_value(), "one or more of ridge, box and local, as in ridge,box");
  return *kind;
}

/// Empty for "auto".
inline std::vector<NodeKind> parse_node_kinds(std::string_view text) {
  return text == "auto" ? std::vector<NodeKind>() : list_of<parse_node_kind>(text);
}

}  // namespace gprelm::detail
