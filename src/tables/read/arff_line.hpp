#pragma once

#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::tables {

/// Takes one line of an ARFF file apart, from the left. Text may be in ' or ", with \ to escape.
class ArffLine {
 public:
  /// Valid as long as the line's text and the `ArffLine` are.
  struct Value {
    std::string_view text{};
    bool quoted = false;
  };

  ArffLine(std::string_view text, const std::string& file, Index number)
      : rest_(text), file_(&file), number_(number) {}

  /// Whether nothing but blanks and a comment is left.
  bool at_end();

  /// Takes this character if it is next.
  bool skip(char mark);

  /// Up to a blank, a comma or a brace.
  Value word();

  /// Up to a comma or, if `braced`, a closing brace.
  Value item(bool braced);

  /// Values between commas or, where there are none, blanks: up to the closing brace if `braced`,
  /// else to the end.
  const std::vector<Value>& list(std::vector<Value>& values, bool braced);

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  template <class Ends>
  Value take(Ends ends);
  Value take_quoted();

  std::string_view rest_;
  const std::string* file_;
  Index number_;
  std::forward_list<std::string> unescaped_;
};

}  // namespace gprelm::tables
