#include "tables/messages.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gprelm::tables {
namespace {

using OnBadByte = nlohmann::json::error_handler_t;

std::string escaped(std::string_view text, OnBadByte handler) {
  return nlohmann::json(text).dump(-1, ' ', false, handler);
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  return escaped(text.substr(0, longest), OnBadByte::replace) +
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
