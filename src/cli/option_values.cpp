#include "cli/option_values.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "tables/read/spelling.hpp"

namespace gprelm::cli {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr double too_many = 0x1p62;

void require(bool holds, const char* expected) {
  if (!holds) throw std::invalid_argument(expected);
}

/// NaN for text that is not a number.
double evaluate(std::string_view text) {
  constexpr double nothing = std::numeric_limits<double>::quiet_NaN();
  const std::size_t caret = text.find('^');
  const auto base = tables::to_number(text.substr(0, caret));
  if (!base || caret == npos) return base.value_or(nothing);
  const auto exponent = tables::to_number(text.substr(caret + 1));
  return exponent ? std::copysign(std::pow(std::abs(*base), *exponent), *base) : nothing;
}

Index whole_number(std::string_view text, double least, double limit, const char* expected) {
  const double value = evaluate(text);
  require(value >= least && value < limit && value == std::floor(value), expected);
  return static_cast<Index>(value);
}

template <class Parse>
auto parse_each(std::string_view text, char separator, Parse parse) {
  std::vector<decltype(parse(text))> values;
  for (std::size_t end = 0; end != npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    values.push_back(parse(text.substr(0, end)));
  }
  return values;
}

}  // namespace

double parse_number(std::string_view text) {
  const double value = evaluate(text);
  require(std::isfinite(value), "a number, such as 0.5 or 2^-20");
  return value;
}

Index parse_count(std::string_view text) {
  return whole_number(text, 1, too_many, "a whole number from 1, such as 100 or 1e6");
}

int parse_threads(std::string_view text) {
  return static_cast<int>(whole_number(text, 0, 0x1p31, "a number of threads"));
}

std::uint64_t parse_seed(std::string_view text) {
  // Not through a double, which would round a long seed.
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error == std::errc() && end == text.data() + text.size()) return seed;
  return whole_number(text, 0, 0x1p53, "a whole number from 0 to 18446744073709551615");
}

std::vector<Index> parse_counts(std::string_view text) {
  return parse_each(text, ',', parse_count);
}

std::vector<double> parse_numbers_or_auto(std::string_view text) {
  if (text == "auto") return {};
  return parse_each(text, ',', [](std::string_view part) {
    require(part != "auto", "auto by itself, not in a list");
    require(std::isfinite(evaluate(part)), "auto or a number, such as 0.5 or 2^-20");
    return evaluate(part);
  });
}

std::vector<std::vector<Index>> parse_layers(std::string_view text) {
  return parse_each(text, ',',
                    [](std::string_view stack) { return parse_each(stack, 'x', parse_count); });
}

std::array<double, 2> parse_range(std::string_view text) {
  const std::size_t comma = text.find(',');
  require(comma != npos, "two numbers, such as -1,1");
  return {parse_number(text.substr(0, comma)), parse_number(text.substr(comma + 1))};
}

Index parse_size(std::string_view text) {
  std::string size = tables::lowercase(text);
  if (size.ends_with('b')) size.resize(size.size() - (size.ends_with("ib") ? 2 : 1));
  const std::size_t unit = size.empty() ? npos : std::string_view("kmgt").find(size.back());
  if (unit != npos) size.pop_back();
  const double bytes =
      std::ldexp(evaluate(size), unit == npos ? 0 : 10 * static_cast<int>(unit + 1));
  require(bytes >= 1 && bytes < too_many, "a size, such as 512M or 2G");
  return static_cast<Index>(bytes);
}

Index parse_header_line(std::string_view text) {
  return text == "none" ? 0 : whole_number(text, 1, too_many, "a line number from 1, or none");
}

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  require(text.size() == 1 && text.find_first_of("\"\r\n") == npos, "one character, tab or space");
  return text.front();
}

}  // namespace gprelm::cli
