#include "tables/messages.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

namespace gprelm::tables {
namespace {

using OnBadByte = nlohmann::json::error_handler_t;

std::string escaped(std::string_view text, OnBadByte handler) {
  return nlohmann::json(text).dump(-1, ' ', false, handler);
}

/// The first character of valid UTF-8, and its length.
std::pair<unsigned, std::size_t> code_point(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const auto length = static_cast<unsigned>(std::countl_one(first));
  unsigned code = first & (0x7fU >> length);
  for (unsigned at = 1; at < length; ++at)
    code = code << 6U | (static_cast<unsigned char>(text[at]) & 0x3fU);
  return {code, std::max(length, 1U)};
}

/// The last two ranges reverse the direction in which the rest of a line is shown.
bool is_control(unsigned code) {
  return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0) ||
         (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string valid =
      is_utf8(text) ? std::string(text)
                    : nlohmann::json::parse(escaped(text, OnBadByte::replace)).get<std::string>();
  std::string shown;
  for (std::size_t at = 0; at < valid.size();) {
    const auto [code, length] = code_point(std::string_view(valid).substr(at));
    shown += is_control(code) ? fmt::format("\\u{:04x}", code) : valid.substr(at, length);
    at += length;
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  return printable(escaped(text.substr(0, longest), OnBadByte::replace)) +
         (text.size() > longest ? "..." : "");
}

std::string count_of(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) ||
         escaped(text, OnBadByte::ignore) == escaped(text, OnBadByte::replace);
}

}  // namespace gprelm::tables
