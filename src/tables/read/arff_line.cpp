#include "tables/read/arff_line.hpp"

#include <algorithm>

#include "tables/messages.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace {

std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\';
    const char c = text[escaped ? ++i : i];
    const std::size_t control = escaped ? std::string_view("nrt").find(c) : std::string_view::npos;
    plain += control == std::string_view::npos ? c : "\n\r\t"[control];
  }
  return plain;
}

}  // namespace

bool ArffLine::at_end() {
  while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  return rest_.empty() || rest_.front() == '%';
}

bool ArffLine::skip(char mark) {
  if (at_end() || rest_.front() != mark) return false;
  rest_.remove_prefix(1);
  return true;
}

template <class Ends>
ArffLine::Value ArffLine::take(Ends ends) {
  if (at_end()) return {};
  if (rest_.front() == '\'' || rest_.front() == '"') return take_quoted();
  // Within a word, as in 50%, the sign starts no comment.
  std::size_t end = 0;
  while (end < rest_.size() && !ends(rest_[end]) &&
         (rest_[end] != '%' || !is_blank(rest_[end - 1]))) {
    ++end;
  }
  const std::string_view text = without_blanks(rest_.substr(0, end));
  rest_.remove_prefix(end);
  return {text};
}

ArffLine::Value ArffLine::take_quoted() {
  std::size_t end = 1;
  while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
  if (end >= rest_.size()) refuse("a quote is never closed");
  std::string_view text = rest_.substr(1, end - 1);
  rest_.remove_prefix(end + 1);
  if (text.find('\\') != std::string_view::npos) text = unescaped_.emplace_front(unescape(text));
  return {text, true};
}

ArffLine::Value ArffLine::word() {
  return take([](char c) { return is_blank(c) || c == ',' || c == '{' || c == '}'; });
}

ArffLine::Value ArffLine::item(bool braced) {
  return take([&](char c) { return c == ',' || (braced && c == '}'); });
}

const std::vector<ArffLine::Value>& ArffLine::list(std::vector<Value>& values, bool braced) {
  const auto ended = [&] {
    if (braced && at_end()) refuse("a { is never closed");
    return braced ? skip('}') : at_end();
  };
  values.clear();
  if (ended()) return values;
  const std::string_view all = rest_;
  values.push_back(item(braced));
  if (at_end() || rest_.front() != ',') {
    rest_ = all;
    values.back() = take([&](char c) { return is_blank(c) || (braced && c == '}'); });
  }
  while (!ended()) {
    if (values.size() > most_columns) refuse(fmt::format("more than {} values", most_columns));
    values.push_back(skip(',') ? item(braced) : take([&](char c) {
      return is_blank(c) || c == ',' || (braced && c == '}');
    }));
  }
  return values;
}

void ArffLine::refuse(std::string_view reason) const {
  fail(Code::data, "{}, line {}: {}", *file_, number_, reason);
}

}  // namespace gprelm::tables
