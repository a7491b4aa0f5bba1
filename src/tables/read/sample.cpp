#include "tables/read/sample.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "tables/read/missing_marks.hpp"

namespace gprelm::tables {
namespace {

bool has_needless_quotes(const Field& field, char delimiter) {
  return field.form == Field::Form::quoted && !field.text.empty() &&
         field.text.find_first_of(std::string{delimiter, '"', '\r', '\n'}) ==
             std::string_view::npos;
}

Sample split(std::string_view head, Index line, char delimiter, const MissingMarks& marks) {
  constexpr std::size_t most_rows = 1000;
  constexpr std::size_t most_fields = std::size_t{1} << 18U;
  Sample sample{.delimiter = delimiter};
  std::map<std::size_t, Index> rows_of_width;
  FieldCursor cursor(head, delimiter, line);
  for (Record record; !cursor.at_end() && sample.rows.size() < most_rows;) {
    record.read(cursor);
    sample.fault = record.fault;
    line = record.line;
    if (record.fault != Record::Fault::none) break;
    line = cursor.line();
    if (record.empty()) continue;
    SampleRow& row = sample.rows.emplace_back(
        SampleRow{record.line, {}, static_cast<std::size_t>(cursor.place() - head.data()), line});
    for (const Field& field : record.fields) {
      row.fields.emplace_back(marks.has(field.text) ? "NA" : field.text);
      row.quotes_text = row.quotes_text || has_needless_quotes(field, delimiter);
    }
    // The fields of very wide rows would leave the cache, so a few such rows must do.
    const Index alike = ++rows_of_width[record.fields.size()];
    if (alike >= 8 && alike * record.fields.size() >= most_fields) break;
  }
  sample.end_line = line;
  Index most = 0;
  for (const auto& [width, rows] : rows_of_width) {
    if (rows >= most) sample.width = width;
    most = std::max(most, rows);
  }
  return sample;
}

/// The right delimiter gives rows of one width, and leaves the numbers whole.
double merit(const Sample& sample) {
  if (sample.width < 2) return 0;
  double total = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.fields.size() != sample.width) continue;
    const auto whole =
        std::ranges::count_if(row.fields, [](const std::string& field) { return !is_word(field); });
    total += 1 + static_cast<double>(whole) / static_cast<double>(sample.width);
  }
  // Spaces also occur inside values, so they must be clearly better.
  return total * (sample.delimiter == ' ' ? 0.9 : 1);
}

/// Whether a sample that was split at the model's own delimiter is surely right.
bool suits_model(const Sample& sample, const Expected& expected) {
  if (sample.rows.empty()) return false;
  if (holds_all(sample.rows.front(), expected.inputs) && expected.inputs.size() > 1) return true;
  // One column of numbers such as 1,5 would pass for two.
  const Notation notation = expected.remembered.notation;
  return expected.inputs.size() == 1 && notation != Notation{} && sample.width == 1 &&
         to_number(sample.rows.back()[0], notation) &&
         (holds_all(sample.rows.front(), expected.inputs) || !is_word(sample.rows.front()[0]));
}

}  // namespace

Index first_line(const Dialect& dialect) {
  return std::max<Index>(dialect.header_line.value_or(1), 1);
}

bool holds_all(const SampleRow& row, std::span<const std::string> names) {
  if (names.empty()) return false;
  std::unordered_set<std::string_view> fields;
  for (const std::string& field : row.fields) fields.insert(trimmed(field));
  return std::ranges::all_of(names, [&](const std::string& name) { return fields.contains(name); });
}

Sample take_sample(std::string_view head, const Dialect& dialect, const Expected& expected) {
  const MissingMarks marks(dialect.missing.empty() ? expected.remembered.missing : dialect.missing);
  const auto split_at = [&](char mark) { return split(head, first_line(dialect), mark, marks); };
  if (dialect.delimiter) return split_at(*dialect.delimiter);
  Sample best;
  double best_merit = 0;
  if (expected.remembered.delimiter) {
    best = split_at(*expected.remembered.delimiter);
    if (suits_model(best, expected)) return best;
    best_merit = merit(best);
  }
  for (const char candidate : {'\t', ';', ',', '|', ' '}) {
    if (head.find(candidate) == std::string_view::npos) continue;
    Sample sample = split_at(candidate);
    const double sample_merit = merit(sample);
    const bool too_wide = sample.fault == Record::Fault::wide_line;
    if (sample_merit > best_merit || (too_wide && best_merit == 0)) {
      best = std::move(sample);
      best_merit = sample_merit;
    }
  }
  // Without a delimiter, there is one column.
  if (best_merit == 0 && best.fault != Record::Fault::wide_line) return split_at('\t');
  return best;
}

Census take_census(std::span<const SampleRow> rows, std::size_t column) {
  Census census;
  for (const SampleRow& row : rows) census.add(row[column]);
  return census;
}

}  // namespace gprelm::tables
