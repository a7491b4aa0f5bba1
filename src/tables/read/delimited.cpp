// Tables of text with a delimiter between the fields.
#include <algorithm>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/layout.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/lines.hpp"
#include "tables/read/records.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {
namespace {

Index first_line(const Dialect& dialect) {
  return std::max<Index>(dialect.header_line.value_or(1), 1);
}

void check_end(const std::string& file, Records::End end, Index line) {
  if (end == Records::End::long_line) refuse_long_line(file, line);
  if (end == Records::End::wide_line) refuse_wide_table(fmt::format("{}, line {}", file, line));
  if (end == Records::End::open_quote) {
    fail(Code::data, "{}, line {}: a quote is never closed", file, line);
  }
}

class DelimitedTable final : public StreamedTable {
 public:
  /// `sample` holds only rows of data.
  DelimitedTable(Input input, const Dialect& dialect, Header header, Sample sample)
      : StreamedTable(std::move(input)),
        decimal_(dialect.decimal),
        sample_(std::move(sample)),
        data_line_(sample_.rows.front().line),
        records_(sample_.delimiter, first_line(dialect)) {
    header_ = std::move(header);
  }

  void start(RowReader& reader) override {
    // Commas are decimal marks only where some number proves it, and none proves the opposite.
    bool point = false;
    bool comma = false;
    for (std::size_t i = 0; i < reader.columns().size(); ++i) {
      const Kind kind = reader.kind(i);
      if (kind == Kind::category || kind == Kind::group || kind == Kind::text) continue;
      const std::size_t column = reader.columns()[i];
      const Census census = take_census(sample_.rows, column);
      if (census.numeric()) {
        reader.suggest(i, Kind::number);
        point = point || needs_decimal(sample_.rows, column, '.');
        comma = comma || needs_decimal(sample_.rows, column, ',');
      } else if (census.words > 0) {
        reader.suggest(i, Kind::category);
      }
    }
    reader.set_notation({decimal_.value_or(comma && !point ? ',' : '.'), decimal_.has_value()});
    sample_ = {};
  }

 private:
  bool read_row(RowReader& reader) override {
    const Record* record = next_record();
    if (record == nullptr) return false;
    check_width(*record);
    const std::span<const std::size_t> columns = reader.columns();
    const std::span<const std::string_view> fields = record->fields;
    reader.add_row([&](std::size_t i) {
      return columns[i] < fields.size() ? reader.parse(i, fields[columns[i]], record->line)
                                        : reader.absent(i);
    });
    return true;
  }

  const Record* next_record() {
    constexpr std::size_t block = std::size_t{1} << 16U;
    for (;;) {
      if (const Record* record = records_.next()) {
        if (record->line >= data_line_) return record;
      } else if (records_.ended()) {
        check_end(header_.file, records_.end(), records_.line());
        return nullptr;
      } else if (input_.held().empty() && !input_.ended()) {
        return nullptr;
      } else {
        records_.add(input_.take(block));
      }
    }
  }

  void check_width(const Record& record) const {
    const std::size_t width = header_.names.size();
    std::size_t fields = record.fields.size();
    while (fields > width && record.fields[fields - 1].empty()) --fields;
    if (fields == width) return;
    fail(Code::data,
         "{}, line {}: {} where the table has {}, so column {} is {}; correct the line, or give "
         "--delimiter or --header if the table was misread",
         header_.file, record.line, count_of(static_cast<Index>(fields), "field"), width,
         std::min(fields, width) + 1, fields < width ? "absent" : "extra");
  }

  void finish() override {
    if (records_.empty_rows() == 0) return;
    input_.messages().note(
        fmt::format("{}: skipped {}", header_.file, count_of(records_.empty_rows(), "empty row")));
  }

  std::optional<char> decimal_;
  Sample sample_;
  Index data_line_;
  Records records_;
};

}  // namespace

bool shows_columns(std::string_view head, const Dialect& dialect, const Expected& expected) {
  const Sample sample = take_sample(head, first_line(dialect), dialect.delimiter);
  if (sample.rows.empty()) return false;
  try {
    const Layout layout = find_layout({}, sample, dialect.header_line, expected.inputs);
    if (layout.first_row == sample.rows.size()) return false;
    if (layout.header.named && holds_all(sample.rows[layout.first_row - 1], expected.inputs)) {
      return true;
    }
    return layout.header.names.size() >= expected.inputs.size() &&
           std::ranges::any_of(sample.rows.back().fields, is_number);
  } catch (const Error&) {
    return false;  // More rows may settle it.
  }
}

std::unique_ptr<Table> open_delimited(Input input, std::string_view head, const Dialect& dialect,
                                      const Expected& expected) {
  const std::string file = input.name();
  Sample sample = take_sample(head, first_line(dialect), dialect.delimiter);
  // Unless the head is the whole file, it may end within quotes, or before the first row.
  const bool whole = input.ended() && head.size() == input.held().size();
  if (whole || sample.end != Records::End::open_quote) check_end(file, sample.end, sample.end_line);
  const auto no_rows = [&]() -> std::unique_ptr<Table> {
    if (whole) return {};
    if (head.size() > longest_line) refuse_long_line(file, sample.end_line);
    check_end(file, sample.end, sample.end_line);
    fail(Code::data, "{} has no row of data above line {}; give --header with the header's line",
         file, sample.end_line);
  };
  if (sample.rows.empty()) return no_rows();
  Layout layout = find_layout(file, sample, dialect.header_line, expected.inputs);
  if (layout.header.names.size() > most_columns) refuse_wide_table(file);
  if (layout.first_row == sample.rows.size() || layout.header.names.empty()) return no_rows();
  if (layout.header.named && layout.first_row > 1) {
    input.messages().note(fmt::format("{}: skipped what is above the header on line {}", file,
                                      sample.rows[layout.first_row - 1].line));
  }
  sample.rows.erase(sample.rows.begin(),
                    sample.rows.begin() + static_cast<std::ptrdiff_t>(layout.first_row));
  return std::make_unique<DelimitedTable>(std::move(input), dialect, std::move(layout.header),
                                          std::move(sample));
}

}  // namespace gprelm::tables
