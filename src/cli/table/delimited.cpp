// Tables of text with a delimiter between the fields.
#include <algorithm>
#include <utility>

#include "cli/messages.hpp"
#include "cli/table/column_reader.hpp"
#include "cli/table/formats.hpp"
#include "cli/table/layout.hpp"
#include "cli/table/records.hpp"

namespace gprelm::cli {
namespace {

constexpr std::size_t block = std::size_t{1} << 16U;

/// The first whole lines: `lines` of them or more, and `bytes` or more, where there are so many.
std::string_view peek_lines(Input& input, Index lines, std::size_t bytes) {
  for (std::size_t size = block;; size *= 2) {
    const std::string_view text = input.peek(size);
    Index seen = 0;
    std::size_t end = 0;
    for (std::size_t i = 0; i + 1 < text.size(); ++i) {
      if (text[i] != '\n' && (text[i] != '\r' || text[i + 1] == '\n')) continue;
      end = i + 1;
      if (++seen >= lines && end >= bytes) return text.substr(0, end);
    }
    if (text.size() < size) return text;
    if (size >= longest_line) return end > 0 ? text.substr(0, end) : text;
  }
}

class DelimitedTable final : public Table {
 public:
  DelimitedTable(Input input, const Dialect& dialect, std::span<const std::string> expected_names)
      : input_(std::move(input)),
        decimal_(dialect.decimal),
        first_line_(std::max<Index>(dialect.header_line.value_or(1), 1)) {
    if (first_line_ > 1) input_.take(peek_lines(input_, first_line_ - 1, 0).size());
    const std::string_view head = peek_lines(input_, 40, block);
    sample_ = take_sample(head, first_line_, dialect.delimiter);
    if (sample_.rows.size() < 2 && head.size() >= longest_line) too_long(first_line_);
    if (sample_.rows.empty()) fail(Code::data, "{} has no rows of data", input_.name());
    layout_ = find_layout(input_.name(), sample_, dialect.header_line, expected_names);
  }

  [[nodiscard]] const Header& header() const override { return layout_.header; }

  std::vector<Cells> read(std::span<const Request> requests) override {
    std::vector<ColumnReader> readers = make_readers(requests);
    Records records([&] { return input_.take(block); }, sample_.delimiter, first_line_);
    while (const Record* record = records.next()) {
      if (record->line < data().front().line) continue;
      check_width(*record);
      for (std::size_t i = 0; i < requests.size(); ++i) {
        const std::size_t column = requests[i].column;
        readers[i].add(column < record->fields.size() ? record->fields[column] : "", record->line);
      }
    }
    check_end(records);
    std::vector<Cells> columns;
    columns.reserve(readers.size());
    for (ColumnReader& reader : readers) columns.push_back(reader.finish());
    return columns;
  }

 private:
  [[nodiscard]] std::span<const SampleRow> data() const {
    return std::span(sample_.rows).subspan(layout_.first_row);
  }

  /// Commas are decimal marks only where some number proves it, and none proves the opposite.
  [[nodiscard]] Notation find_notation(std::span<const Request> requests) const {
    if (decimal_) return {*decimal_, true};
    const auto proves = [&](char mark) {
      return std::ranges::any_of(requests, [&](const Request& request) {
        return request.kind != Kind::category && needs_decimal(data(), request.column, mark) &&
               take_census(data(), request.column).numeric();
      });
    };
    return {proves(',') && !proves('.') ? ',' : '.', false};
  }

  [[nodiscard]] std::vector<ColumnReader> make_readers(std::span<const Request> requests) const {
    const Notation notation = find_notation(requests);
    std::vector<ColumnReader> readers;
    for (const Request& request : requests) {
      const Census census = take_census(data(), request.column);
      Kind likely = census.words > 0 ? Kind::category : Kind::unknown;
      if (census.numeric()) likely = Kind::number;
      readers.emplace_back(header(), request, likely, notation);
    }
    return readers;
  }

  void check_width(const Record& record) const {
    const std::size_t width = header().names.size();
    std::size_t fields = record.fields.size();
    while (fields > width && record.fields[fields - 1].empty()) --fields;
    if (fields == width) return;
    fail(Code::data,
         "{}, line {}: {} where the table has {}, so column {} is {}; correct the line, or give "
         "--delimiter or --header if the table was misread",
         input_.name(), record.line, count_of(static_cast<Index>(fields), "field"), width,
         std::min(fields, width) + 1, fields < width ? "absent" : "extra");
  }

  void check_end(const Records& records) const {
    if (records.end() == Records::End::long_line) too_long(records.line());
    if (records.end() == Records::End::open_quote) {
      fail(Code::data, "{}, line {}: a quote is never closed", input_.name(), records.line());
    }
    if (records.empty_rows() > 0) {
      note(fmt::format("{}: skipped {}", input_.name(),
                       count_of(records.empty_rows(), "empty row")));
    }
  }

  [[noreturn]] void too_long(Index line) const {
    fail(Code::data, "{}, line {}: a row is longer than {} MiB, or a quote is never closed",
         input_.name(), line, longest_line >> 20U);
  }

  Input input_;
  std::optional<char> decimal_;
  Index first_line_;
  Sample sample_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<Table> open_delimited(Input input, const Dialect& dialect,
                                      std::span<const std::string> expected_names) {
  return std::make_unique<DelimitedTable>(std::move(input), dialect, expected_names);
}

}  // namespace gprelm::cli
