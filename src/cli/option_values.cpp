#include "cli/option_values.hpp"

#include <cmath>
#include <optional>

namespace gprelm::cli {
namespace {

using detail::expect_text;
using detail::list_of;

Index whole_from_one(std::string_view text, const char* expected) {
  const std::optional<Index> value = detail::whole_number_in(text, 1, 0x1p62);
  expect_text(value.has_value(), expected);
  return *value;
}

double parse_listed_number(std::string_view text) {
  expect_text(text != "auto", "auto by itself, not in a list");
  const std::optional<double> value = detail::number_or_power(text);
  expect_text(value && std::isfinite(*value), "auto or a number, such as 0.5 or 2^-20");
  return *value;
}

}  // namespace

Index parse_count(std::string_view text) {
  return whole_from_one(text, "a whole number from 1, such as 100 or 1e6");
}

std::vector<Index> parse_counts(std::string_view text) { return list_of<parse_count>(text); }

std::vector<double> parse_numbers_or_auto(std::string_view text) {
  return text == "auto" ? std::vector<double>() : list_of<parse_listed_number>(text);
}

std::vector<std::vector<Index>> parse_layers(std::string_view text) {
  return list_of<list_of<parse_count, 'x'>>(text);
}

namespace {

std::string parse_quantile(std::string_view text) {
  const double probability = detail::parse_number(text);
  detail::expect_text(probability > 0 && probability < 1,
                      "numbers between 0 and 1, such as 0.1,0.9");
  return std::string(text);
}

}  // namespace

std::vector<std::string> parse_quantiles(std::string_view text) {
  return detail::list_of<parse_quantile>(text);
}

Index parse_header_line(std::string_view text) {
  return text == "none" ? 0 : whole_from_one(text, "a line number from 1, or none");
}

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  expect_text(text.size() == 1 && text.find_first_of("\"\r\n") == std::string_view::npos,
              "one character, tab or space");
  return text.front();
}

}  // namespace gprelm::cli
