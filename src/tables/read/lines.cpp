#include "tables/read/lines.hpp"

#include <algorithm>

#include "tables/messages.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

std::size_t find_ending(std::string_view text, std::size_t from) {
  const auto ends = [](char c) { return c == '\n' || c == '\r'; };
  return std::find_if(text.begin() + from, text.end(), ends) - text.begin();
}

/// Where the next line starts, or 0 if `text` does not show that yet.
std::size_t past_ending(std::string_view text, std::size_t ending) {
  const std::string_view rest = text.substr(ending);
  if (rest.empty() || rest == "\r") return 0;
  return ending + (rest.starts_with("\r\n") ? 2 : 1);
}

/// Enough rows to judge by, and not many more where they are long.
bool is_enough(std::size_t bytes, std::size_t lines, std::size_t longest) {
  constexpr std::size_t least_bytes = std::size_t{1} << 16U;
  return (bytes >= least_bytes && lines >= 40) || bytes >= 16 * std::max(longest, least_bytes);
}

}  // namespace

std::optional<std::string_view> Lines::next() {
  const std::string_view text = input_->held();
  const std::size_t length = searched_ = find_ending(text, searched_);
  if (length > longest_line) refuse_long_line(input_->name(), number_ + 1);
  std::size_t end = past_ending(text, length);
  if (end == 0 && input_->ended()) end = text.size();
  if (end == 0) return {};
  searched_ = 0;
  ++number_;
  return input_->take(end).substr(0, length);
}

std::optional<std::string_view> Lines::wait() {
  std::optional<std::string_view> line = next();
  while (!line && !input_->ended()) {
    input_->fill();
    line = next();
  }
  return line;
}

Head peek_head(Input& input, bool eager) {
  const auto deadline = Input::Clock::now() + Input::patience;
  std::size_t whole = 0;
  std::size_t searched = 0;
  std::size_t lines = 0;
  std::size_t longest = 0;
  for (;; input.fill()) {
    const std::string_view text = input.held();
    searched = find_ending(text, searched);
    while (const std::size_t end = past_ending(text, searched)) {
      longest = std::max(longest, end - whole);
      whole = end;
      if (is_enough(whole, ++lines, longest)) return {text.substr(0, whole)};
      searched = find_ending(text, whole);
    }
    if (input.ended() || text.size() - whole > longest_line) return {text};
    if (whole > longest_line) return {text.substr(0, whole)};
    if (eager && !input.is_ready(deadline)) return {text.substr(0, whole), true};
  }
}

std::string_view whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

std::string_view pop_line(std::string_view& text) {
  const std::string_view line = text.substr(0, find_ending(text, 0));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return without_blanks(line);
}

void refuse_long_line(const std::string& file, Index line) {
  fail(Code::data, "{}, line {}: a row is longer than {} MiB, or a quote is never closed", file,
       line, longest_line >> 20U);
}

}  // namespace gprelm::tables
