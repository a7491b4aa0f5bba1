#include "tables/read/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tables/messages.hpp"
#include "tables/read/formats.hpp"

namespace gprelm::tables {
namespace {

using SampleRows = std::span<const SampleRow>;

enum class Verdict { title, header, data, unclear };

bool is_empty(SampleRows rows, std::size_t column) {
  return std::ranges::all_of(rows, [&](const SampleRow& row) { return row[column].empty(); });
}

bool is_distinct(SampleRows rows, std::size_t column) {
  std::unordered_set<std::string_view> seen;
  return std::ranges::all_of(rows,
                             [&](const auto& row) { return seen.insert(row[column]).second; });
}

bool recurs(std::string_view value, SampleRows rows, std::size_t column) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) { return row[column] == value; });
}

/// Whether `value` is absent from a column in which a few labels come again and again.
bool stands_out(std::string_view value, SampleRows rows, std::size_t column) {
  std::set<std::string_view> labels;
  for (const SampleRow& row : rows) labels.insert(row[column]);
  return is_word(value) && !labels.contains(value) && labels.size() * 20 < rows.size();
}

/// Judges the rows at the top of a sample by those at the bottom, which are surely data.
class Judge {
 public:
  explicit Judge(const Sample& sample) : sample_(sample) {
    const SampleRows rows = without_footer(sample.rows, sample.width);
    const SampleRows body = rows.subspan(rows.size() / 2);
    for (std::size_t column = 0; column < sample.width; ++column) {
      if (is_empty(body, column)) continue;
      used_.push_back(column);
      (take_census(body, column).numeric() ? numeric_ : text_).push_back(column);
    }
  }

  /// The row as a header: without a comment sign, and with a gap above R's row names.
  [[nodiscard]] std::vector<std::string> names(std::size_t index) const {
    std::vector<std::string> fields = sample_.rows[index].fields;
    if (fields.front() == "#" && fields.size() > sample_.width) fields.erase(fields.begin());
    if (fields.front().starts_with("# ")) fields.front().erase(0, 2);
    if (fields.size() + 1 == sample_.width && fields.size() > 1 && has_row_names(index)) {
      fields.emplace(fields.begin());
    }
    return fields;
  }

  [[nodiscard]] bool is_comment(std::size_t index) const {
    const SampleRow& row = sample_.rows[index];
    return row[0].starts_with('#') &&
           (row[0] == "#" || row[0].starts_with("# ") || row.fields.size() != sample_.width);
  }

  [[nodiscard]] Verdict verdict(std::size_t index) const {
    const Verdict own = alone(index);
    const bool fits = names(index).size() == sample_.width;
    if (is_comment(index) && (own != Verdict::header || !fits)) return Verdict::title;
    // A title of many words can pass for a header, until the real one follows.
    const bool doubtful = is_comment(index) || sample_.rows[index].fields.size() != sample_.width;
    if (own != Verdict::data && doubtful && index + 2 < sample_.rows.size() &&
        (is_comment(index + 1) || alone(index + 1) == Verdict::header)) {
      return Verdict::title;
    }
    return own;
  }

 private:
  [[nodiscard]] SampleRows below(std::size_t index) const {
    return SampleRows(sample_.rows).subspan(index + 1);
  }

  [[nodiscard]] bool has_row_names(std::size_t index) const {
    const SampleRows rows = below(index);
    return !is_empty(rows, sample_.width - 1) && is_distinct(rows, 0) &&
           (rows.front()[0] == "1" || is_word(rows.front()[0]));
  }

  /// Whether the numeric columns read 0, 1, 2, ..., as pandas names them.
  [[nodiscard]] bool counts_columns(const SampleRow& row) const {
    int next = 0;
    for (const std::size_t column : numeric_) {
      if (is_number(row[column]) && row[column] != std::to_string(next++)) return false;
    }
    return next >= 3;
  }

  [[nodiscard]] Verdict alone(std::size_t index) const {
    const SampleRow row{.fields = names(index)};
    const SampleRows rest = below(index);
    const auto any = [&](const std::vector<std::size_t>& columns, auto test) {
      return std::ranges::any_of(columns, test);
    };
    if (std::ranges::any_of(row.fields, is_word) &&
        any(used_, [&](std::size_t c) { return c > 0 && row[c].empty(); })) {
      return Verdict::title;
    }
    if (numeric_.empty()) {
      const bool repeats = any(text_, [&](std::size_t c) { return recurs(row[c], rest, c); });
      return repeats ? Verdict::data : Verdict::header;
    }
    const bool words = any(numeric_, [&](std::size_t c) { return is_word(row[c]); });
    const bool numbers = any(numeric_, [&](std::size_t c) { return is_number(row[c]); });
    const bool counts = counts_columns(row) && rest.size() >= 5;
    if (words) return !numbers || counts ? Verdict::header : Verdict::unclear;
    const bool odd_labels =
        !text_.empty() && !any(text_, [&](std::size_t c) { return !stands_out(row[c], rest, c); });
    return counts || odd_labels ? Verdict::unclear : Verdict::data;
  }

  const Sample& sample_;
  std::vector<std::size_t> used_;
  std::vector<std::size_t> numeric_;
  std::vector<std::size_t> text_;
};

std::optional<std::size_t> find_header(const std::string& file, const Sample& sample,
                                       const Judge& judge,
                                       std::span<const std::string> expected_names) {
  constexpr std::size_t most_titles = 100;
  for (std::size_t index = 0; index < std::min(sample.rows.size(), most_titles); ++index) {
    if (holds_all(sample.rows[index], expected_names)) return index;
    const Verdict verdict = judge.verdict(index);
    if (verdict == Verdict::header) return index;
    if (verdict == Verdict::data) break;
    if (verdict == Verdict::unclear) {
      const SampleRow& row = sample.rows[index];
      fail(Code::data,
           "{0}, line {1}: {2} could be a header or data; give --header {1} or --header none, or "
           "the line that the header is on",
           file, row.line, quote(fmt::to_string(fmt::join(row.fields, ","))));
    }
  }
  return {};
}

void name_columns(Header& header, std::vector<std::string> names, SampleRows data) {
  const std::size_t width = names.size();
  while (!names.empty() && trimmed(names.back()).empty() && is_empty(data, names.size() - 1)) {
    names.pop_back();
  }
  header.spare = width - names.size();
  // As R and pandas write them.
  header.row_names = header.named && names.size() > 1 && !is_empty(data, 0) &&
                     (names[0].empty() || names[0] == "rownames" || names[0] == "Unnamed: 0");
  for (const std::string& field : names) {
    const std::string_view name = trimmed(field);
    check_name(header.file, name);
    header.names.push_back(name.empty() ? numbered_name(header.names.size()) : std::string(name));
  }
}

}  // namespace

SampleRows without_footer(SampleRows rows, std::size_t width) {
  while (rows.size() > 1 && rows.back().fields.size() < width && is_word(rows.back()[0]))
    rows = rows.first(rows.size() - 1);
  return rows;
}

Layout find_layout(const std::string& file, const Sample& sample, std::optional<Index> header_line,
                   std::span<const std::string> expected_names) {
  const Judge judge(sample);
  std::optional<std::size_t> header_row;
  if (!header_line) header_row = find_header(file, sample, judge, expected_names);
  if (header_line > 0) header_row = 0;

  Layout layout{.header = {.file = file,
                           .named = header_row.has_value(),
                           .inferred = !header_line,
                           .delimiter = sample.delimiter}};
  std::vector<std::string> names(sample.width);
  if (header_row) {
    names = judge.names(*header_row);
    layout.first_row = *header_row + 1;
  } else {
    while (layout.first_row < sample.rows.size() && judge.is_comment(layout.first_row)) {
      ++layout.first_row;
    }
  }
  const SampleRows data = SampleRows(sample.rows).subspan(layout.first_row);
  name_columns(layout.header, std::move(names), data);
  return layout;
}

}  // namespace gprelm::tables
