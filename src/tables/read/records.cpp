#include "tables/read/records.hpp"

#include <algorithm>

#include "tables/read/formats.hpp"
#include "tables/read/lines.hpp"

namespace gprelm::tables {

bool FieldCursor::end_line() {
  if (at_ == end_) return true;
  if (*at_ != '\n' && *at_ != '\r') return false;
  at_ += std::string_view(at_, end_).starts_with("\r\n") ? 2 : 1;
  ++line_;
  return true;
}

Field FieldCursor::next() {
  skip_padding();
  Field field;
  if (at_ != end_ && *at_ == '"' && take_quoted(field)) return field;
  const char* end = at_;
  while (!ends_field(end)) ++end;
  field.text = without_blanks({at_, end});
  end_field(end);
  return field;
}

bool FieldCursor::take_quoted(Field& field) {
  std::string_view rest(at_ + 1, end_);
  if (!multiline_) rest = rest.substr(0, rest.find_first_of("\r\n"));
  for (std::size_t quote = 0; (quote = rest.find('"', quote)) != std::string_view::npos; ++quote) {
    const char* after = rest.data() + quote + 1;
    if (after != end_ && *after == '"') {
      ++quote;
      continue;
    }
    while (!ends_field(after) && is_blank(*after)) ++after;
    if (!ends_field(after)) continue;
    field = {rest.substr(0, quote), Field::Form::quoted};
    line_ += std::ranges::count(field.text, '\n');
    end_field(after);
    return true;
  }
  if (!multiline_) return false;
  open_quote_ = true;
  end_field(end_);
  return true;
}

void Record::read(FieldCursor& cursor) {
  line = cursor.line();
  fields.clear();
  unescaped.clear();
  fault = Fault::none;
  const char* start = cursor.place();
  for (cursor.start_row(); cursor.has_field();) {
    // Beyond the limit by one, for a delimiter at the end of the row.
    if (fields.size() > most_columns) {
      fault = Fault::wide_line;
      break;
    }
    Field& field = fields.emplace_back(cursor.next());
    if (field.form == Field::Form::bare || field.text.find('"') == std::string_view::npos) continue;
    std::string& plain = unescaped.emplace_front();
    for (std::size_t at = 0; at < field.text.size(); ++at) {
      plain += field.text[at];
      if (field.text.substr(at).starts_with("\"\"")) ++at;
    }
    field.text = plain;
  }
  text = {start, cursor.place()};
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  if (cursor.open_quote()) fault = Fault::open_quote;
  if (text.size() > longest_line && fault != Fault::wide_line) fault = Fault::long_line;
}

std::size_t Record::width_within(std::size_t width) const {
  std::size_t count = fields.size();
  while (count > width && fields[count - 1].text.empty()) --count;
  return count;
}

void check_record(const std::string& file, Record::Fault fault, Index line) {
  if (fault == Record::Fault::long_line) refuse_long_line(file, line);
  if (fault == Record::Fault::wide_line) refuse_wide_table(fmt::format("{}, line {}", file, line));
  if (fault == Record::Fault::open_quote) {
    fail(Code::data, "{}, line {}: a quote is never closed", file, line);
  }
}

}  // namespace gprelm::tables
