// Lines of text, whichever of LF, CRLF and CR ends them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "gprelm/view.hpp"
#include "tables/read/input.hpp"

namespace gprelm::tables {

/// Takes an input's lines one by one. Each is valid until the input is next filled.
class Lines {
 public:
  explicit Lines(Input& input) : input_(&input) {}

  /// The next line, without its ending, if the input holds all of it.
  std::optional<std::string_view> next();

  /// The next line, or nothing at the end.
  std::optional<std::string_view> wait();

  /// Of the line last given, from 1.
  [[nodiscard]] Index number() const { return number_; }

 private:
  Input* input_;
  Index number_ = 0;
  std::size_t searched_ = 0;  ///< Held bytes that are known to end no line.
};

/// A table's first whole lines, from which its format and layout are worked out.
struct Head {
  std::string_view text{};
  bool paused = false;  ///< Whether there would be more, but a pipe is slow to give them.
};

/// The lines stay held. Only if `eager` can the head be paused.
Head peek_head(Input& input, bool eager);

/// The text up to the end of its last whole line. A CR at the very end may be half of a CRLF.
std::string_view whole_lines(std::string_view text);

/// Removes the first line of `text`, and gives it without the blanks around it.
std::string_view pop_line(std::string_view& text);

[[noreturn]] void refuse_long_line(const std::string& file, Index line);

}  // namespace gprelm::tables
