// How the readers speak to the user. They print nothing themselves.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/fail.hpp"
#include "gprelm/view.hpp"

namespace gprelm::tables {

using detail::Code;
using detail::fail;

/// Something that the user should know about a table that could be read.
struct Note {
  std::string text{};
  bool warning = false;  ///< Whether it probably harms the result.
};

/// Passes notes on to the program that is reading a table.
class Messages {
 public:
  /// Gets each note as it arises: a pipe may never end, and a note often explains a later error.
  /// A `ModelSource` also calls it from the thread that reads ahead, but never twice at once.
  using Sink = std::function<void(const Note&)>;

  explicit Messages(Sink sink) : sink_(std::move(sink)) {}

  void note(std::string text) const { sink_({.text = std::move(text)}); }
  void warn(std::string text) const { sink_({.text = std::move(text), .warning = true}); }

 private:
  Sink sink_;
};

/// The text as UTF-8 that cannot command a terminal. Control characters, but for line feeds and
/// tabs, are escaped as in JSON, so JSON keeps its meaning.
std::string printable(std::string_view text);

/// Text from a file, fit for a terminal: in quotes, cut short, with control characters escaped.
std::string quote(std::string_view text);

/// "1 row", "2 rows".
std::string count_of(Index count, std::string_view noun);

bool is_utf8(std::string_view text);

}  // namespace gprelm::tables
