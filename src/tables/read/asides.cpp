#include "tables/read/asides.hpp"

#include <algorithm>
#include <string>

namespace gprelm::tables {
namespace {

bool names_total(std::string_view text) {
  if (text.empty() || text.size() > 12 ||
      std::string_view("GgSsTt").find(text.front()) == std::string_view::npos)
    return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  const std::string word = lowercase(text);
  return word == "total" || word == "totals" || word == "grand total" || word == "sum";
}

/// A unit may hold digits, as m/s2 and 1/s do, but does not start with an amount.
bool may_be_unit(std::string_view text) {
  const std::size_t digit = std::ranges::find_if(text, is_digit) - text.begin();
  return digit == text.size() || text.starts_with("1/") || text.starts_with("10^") ||
         std::ranges::any_of(text.substr(0, digit),
                             [](char c) { return is_letter(c) || c == '[' || c == '('; });
}

}  // namespace

bool may_start_aside(std::string_view first_field) {
  return first_field.starts_with('#') || names_total(first_field);
}

Asides::Asides(std::span<const SampleRow> rows, std::size_t width, char delimiter)
    : delimiter_(delimiter), numeric_(width) {
  // The first rows may be units and the last a footer, which in a small table could outvote the
  // rest.
  const std::span<const SampleRow> body = rows.subspan(std::min<std::size_t>(rows.size() / 2, 3));
  for (std::size_t column = 0; column < width; ++column)
    numeric_[column] = take_census(body, column).numeric() || take_census(rows, column).numeric();
  // Remarks may follow the totals.
  while (!rows.empty() && !all_text() && std::ranges::none_of(rows.back().fields, is_number))
    rows = rows.first(rows.size() - 1);
  totals_recur_ = rows.size() < 2 ||
                  std::ranges::any_of(rows.first(rows.size() - 1),
                                      [](const SampleRow& row) { return names_total(row[0]); });
}

bool Asides::starts_with_units(std::span<const SampleRow> rows) const {
  if (rows.size() < 2) return false;
  int units = 0;
  int ones = 0;  // A quantity without a dimension may have the unit 1.
  for (std::size_t column = 0; column < numeric_.size(); ++column) {
    const std::string_view text = rows.front()[column];
    if (is_missing_number(text)) continue;
    if (text == "1") {
      ++ones;
      continue;
    }
    const auto same = [&](const SampleRow& row) { return row[column] == text; };
    const bool placeholder = text == "-" && !numeric_[column];
    if (!may_be_unit(text) || is_number(text) ||
        (!placeholder && std::ranges::any_of(rows.subspan(1), same)))
      return false;
    units += numeric_[column] ? 1 : 0;
  }
  return units > ones;
}

bool Asides::has_number(const Record& record) const {
  for (std::size_t column = 0; column < std::min(numeric_.size(), record.fields.size()); ++column) {
    if (numeric_[column] && is_number(record.fields[column].text)) return true;
  }
  return false;
}

bool Asides::is_comment(const Record& record) const {
  const Field first = record.fields.front();
  if (first.form != Field::Form::bare || !first.text.starts_with('#') || !is_word(first.text))
    return false;
  // A label such as #1, or a spreadsheet's error such as #NV, starts a row.
  const bool row_shaped = record.width_within(numeric_.size()) == numeric_.size();
  if (first.text == "#" || first.text.starts_with("# ")) return numeric_.front() || !row_shaped;
  return numeric_.front() && !row_shaped && !has_number(record);
}

bool Asides::may_be_footer(const Record& record) const {
  const std::string_view first = record.fields.front().text;
  if (!is_word(first)) return false;
  if (names_total(first)) return !totals_recur_ && numeric_.size() > 1;
  const bool row_shaped = record.width_within(numeric_.size()) == numeric_.size();
  // A spreadsheet pads a remark such as "Source: a survey" to the table's width.
  const bool padded_remark = numeric_.size() > 1 && record.width_within(1) == 1 &&
                             first.find(": ") != std::string_view::npos;
  if (row_shaped && !numeric_.front()) return padded_remark;
  const std::string word = lowercase(first);
  const bool prose = !(is_letter(first.front()) || is_digit(first.front())) || word == "end" ||
                     word == "eof" || record.text.find_first_of(" :") != std::string_view::npos;
  // In a table with spaces between its fields, the words of a sentence fall into the columns.
  const bool sentence = delimiter_ == ' ' && numeric_.front() && !row_shaped;
  return prose && (sentence || !has_number(record));
}

bool Asides::is_row(std::string_view line) const {
  FieldCursor cursor(line, delimiter_, 0);
  cursor.keep_to_lines();
  Record record;
  record.read(cursor);
  if (record.width_within(numeric_.size()) != numeric_.size()) return false;
  for (std::size_t column = 0; column < numeric_.size(); ++column) {
    const std::string_view text = record.fields[column].text;
    if (numeric_[column] && is_word(text) && text.find('"') == std::string_view::npos) return false;
  }
  return has_number(record) || all_text();
}

Asides::Verdict Asides::swallows_rows(const Record& record) const {
  if (record.text.find_first_of("\r\n") == std::string_view::npos) return Verdict::no;
  Index lines = 0;
  Index rows = 0;
  for (std::string_view rest = record.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    lines += line.empty() ? 0 : 1;
    rows += !line.empty() && is_row(line) ? 1 : 0;
  }
  // Without numbers to go by, the two lines of an address can pass for rows.
  if (rows >= 2 && 2 * rows > lines)
    return all_text() && rows == 2 ? Verdict::perhaps : Verdict::yes;
  // The last line of a field in the first column always looks like a row, so that takes more proof.
  auto quotes = std::ranges::count(record.text, '"');
  for (const Field& field : record.fields) {
    if (field.form == Field::Form::bare) quotes -= std::ranges::count(field.text, '"');
  }
  return rows > 0 && quotes % 2 == 1 ? Verdict::perhaps : Verdict::no;
}

}  // namespace gprelm::tables
