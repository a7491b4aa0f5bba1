#include "tables/read/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace gprelm::tables {
namespace {

Sample split(std::string_view head, Index first_line, char delimiter) {
  constexpr std::size_t most_rows = 1000;
  constexpr std::size_t most_fields = std::size_t{1} << 18U;
  Sample sample{.delimiter = delimiter};
  std::map<std::size_t, Index> rows_of_width;
  constexpr std::size_t block = std::size_t{1} << 16U;
  Records records(delimiter, first_line);
  while (sample.rows.size() < most_rows) {
    if (const Record* record = records.next()) {
      sample.rows.push_back({record->line, {record->fields.begin(), record->fields.end()}});
      // The fields of very wide rows would leave the cache, so a few such rows must do.
      const Index alike = ++rows_of_width[record->fields.size()];
      if (alike >= 8 && alike * record->fields.size() >= most_fields) break;
    } else if (records.ended()) {
      break;
    } else {
      records.add(head.substr(0, block));
      head.remove_prefix(std::min(block, head.size()));
    }
  }
  sample.end = records.end();
  sample.end_line = records.line();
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
    const auto whole = std::ranges::count_if(
        row.fields, [](const std::string& field) { return is_number(field) || is_missing(field); });
    total += 1 + static_cast<double>(whole) / static_cast<double>(sample.width);
  }
  return total;
}

}  // namespace

Sample take_sample(std::string_view head, Index first_line, std::optional<char> delimiter) {
  if (delimiter) return split(head, first_line, *delimiter);
  Sample best;
  double best_merit = 0;
  for (const char candidate : {'\t', ';', ',', '|', ' '}) {
    if (head.find(candidate) == std::string_view::npos) continue;
    Sample sample = split(head, first_line, candidate);
    // Spaces also occur inside values, so they must be clearly better.
    const double sample_merit = merit(sample) * (candidate == ' ' ? 0.9 : 1);
    const bool too_wide = sample.end == Records::End::wide_line;
    if (sample_merit > best_merit || (too_wide && best_merit == 0)) {
      best = std::move(sample);
      best_merit = sample_merit;
    }
  }
  // Without a delimiter, there is one column.
  if (best_merit == 0 && best.end != Records::End::wide_line) return split(head, first_line, '\t');
  return best;
}

Census take_census(std::span<const SampleRow> rows, std::size_t column) {
  Census census;
  for (const SampleRow& row : rows) {
    if (!is_missing(row[column])) ++(is_number(row[column]) ? census.numbers : census.words);
  }
  return census;
}

bool needs_decimal(std::span<const SampleRow> rows, std::size_t column, char mark) {
  const Notation other{mark == '.' ? ',' : '.', true};
  return std::ranges::any_of(rows, [&](const SampleRow& row) {
    const std::string_view field = row[column];
    return field.find(mark) != std::string_view::npos && to_number(field, {mark, true}) &&
           !to_number(field, other);
  });
}

}  // namespace gprelm::tables
