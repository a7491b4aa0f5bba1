// Tables of text with a delimiter between the fields.
#include <algorithm>
#include <utility>

#include "tables/messages.hpp"
#include "tables/read/asides.hpp"
#include "tables/read/formats.hpp"
#include "tables/read/layout.hpp"
#include "tables/read/limits.hpp"
#include "tables/read/lines.hpp"
#include "tables/read/quick_rows.hpp"
#include "tables/read/skipped_lines.hpp"

namespace gprelm::tables {
namespace {

/// A header may have units below it, a rule, or both. A footer is no longer than this either.
constexpr std::size_t most_unit_lines = 3;
constexpr std::size_t most_footer_lines = 100;

class DelimitedTable final : public Table {
 public:
  DelimitedTable(Input input, Layout layout, Sample sample, Index line, const Expected& expected)
      : input_(std::move(input)),
        header_(std::move(layout.header)),
        sample_(std::move(sample)),
        data_(without_footer(std::span(sample_.rows).subspan(layout.first_row), width())),
        asides_(data_, width(), sample_.delimiter),
        skipped_(header_.file, input_.messages(), expected.predicting),
        same_source_(sample_.delimiter == expected.remembered.delimiter || width() == 1),
        line_(line) {
    std::size_t above = layout.first_row;
    // Going by the header, a row's NA does not depend on the rows beside it.
    quotes_text_ = header_.named ? sample_.rows[above - 1].quotes_text
                                 : std::ranges::any_of(data_, &SampleRow::quotes_text);
    for (; header_.named && above < layout.first_row + most_unit_lines &&
           asides_.starts_with_units(data_);
         ++above) {
      note(fmt::format("skipped line {}, which has units or titles and no numbers",
                       data_.front().line));
      data_ = data_.subspan(1);
    }
    if (above == 0) return;
    input_.take(sample_.rows[above - 1].end);
    line_ = sample_.rows[above - 1].next_line;
  }

  [[nodiscard]] const Header& header() const override { return header_; }

  void start(RowReader& reader) override {
    Evidence evidence;
    for (std::size_t i = 0; i < reader.columns().size(); ++i) {
      const std::size_t column = reader.columns()[i];
      if (reader.kind(i) == Kind::unknown) reader.suggest(i, take_census(data_, column).kind());
      const Kind kind = reader.kind(i);
      if (kind != Kind::number && kind != Kind::date && kind != Kind::time) continue;
      for (const SampleRow& row : data_) evidence.add(row[column], kind);
    }
    reader.weigh(evidence, same_source_);
    if (quotes_text_) reader.note_quoted_text();
    quick_.emplace(reader, sample_.delimiter, width(),
                   sample_.rows.back().end / sample_.rows.size());
    data_ = {};
    sample_.rows = {};
  }

  bool read(RowReader& reader, Index most) override {
    const auto deadline = Input::Clock::now() + Input::patience;
    QuickRows& quick = quick_.value();
    const Index last = reader.rows() + most;
    while (reader.rows() < last) {
      if (std::optional<QuickRows::Step> step = quick.next(last - reader.rows())) {
        take(*step, reader);
      } else if (input_.ended() && input_.held().empty()) {
        finish();
        return false;
      } else if (!parse_more(quick, deadline)) {
        break;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] std::size_t width() const { return header_.names.size(); }
  void note(std::string_view text) const {
    input_.messages().note(fmt::format("{}: {}", header_.file, text));
  }

  /// False if a pipe has given no whole row by the deadline.
  bool parse_more(QuickRows& quick, Input::Clock::time_point deadline) {
    for (std::size_t wanted = quick.batch_bytes();;
         wanted = std::min(2 * input_.held().size(), longest_line + Input::block_bytes)) {
      while (input_.held().size() < wanted && !input_.ended() && input_.is_ready(deadline))
        input_.fill(wanted - input_.held().size());
      const std::string_view held = input_.held();
      const auto [bytes, lines] = quick.parse(input_.ended() ? held : whole_lines(held), line_);
      input_.take(bytes);
      line_ += lines;
      if (bytes > 0 || (input_.ended() && held.empty())) return true;
      if (held.size() > longest_line) refuse_long_line(header_.file, line_);
      if (input_.ended()) check_record(header_.file, Record::Fault::open_quote, line_);
      if (held.size() < wanted) return false;
    }
  }

  void take(QuickRows::Step& step, RowReader& reader) {
    if (!step.other) {
      before_row(reader);
      return reader.add_rows(step.plain);
    }
    record_.read(*step.other);
    check_record(header_.file, record_.fault, record_.line);
    check_quotes();
    if (record_.empty()) {
      // In a table of one column, a row without its value is a blank line.
      skipped_.add(record_.line, record_.fields.empty() && width() > 1 ? SkippedLines::Sort::blank
                                                                       : SkippedLines::Sort::empty);
    } else if (asides_.is_comment(record_) && !starts_with_value(reader)) {
      skipped_.add(record_.line, SkippedLines::Sort::comment);
    } else if (footer_.size() < most_footer_lines && asides_.may_be_footer(record_) &&
               !starts_with_value(reader)) {
      footer_.emplace_back(record_.line, record_.text);
    } else {
      before_row(reader);
      add_row(record_, reader);
    }
  }

  void check_quotes() {
    const Asides::Verdict verdict = asides_.swallows_rows(record_);
    if (verdict == Asides::Verdict::no) return;
    const Index line_ends =
        std::max(std::ranges::count(record_.text, '\n'), std::ranges::count(record_.text, '\r'));
    const bool sure = verdict == Asides::Verdict::yes;
    const std::string message = fmt::format(
        "{}, line {}: a quote opens here and {} in the rows down to line {}; {}remove it, or write "
        "it as \"\"\"\" if it is a value",
        header_.file, record_.line, sure ? "takes" : "may have taken", record_.line + line_ends,
        sure ? "" : "if so, ");
    if (sure) fail(Code::data, "{}", message);
    if (!std::exchange(doubted_quote_, true)) input_.messages().warn(message);
  }

  /// Whether the record's first field is a mark of the user's, or a category that is known, or that
  /// the line before it had too.
  [[nodiscard]] bool starts_with_value(const RowReader& reader) const {
    const Field first = record_.fields.front();
    if (reader.marks().has(first.text)) return true;
    if (!footer_.empty() &&
        footer_.back().second.starts_with(fmt::format("{}{}", first.text, sample_.delimiter)) &&
        may_start_aside(first.text))
      return true;
    const auto request = std::ranges::find(reader.columns(), 0) - reader.columns().begin();
    return request < std::ssize(reader.columns()) && reader.kind(request) == Kind::category &&
           !reader.labels_identify_rows(request) && reader.glance(request, first);
  }

  /// Lines that were held back as a footer prove to be rows, or faults, when a row follows them.
  void before_row(RowReader& reader) {
    for (const auto& [line, text] : std::exchange(footer_, {})) {
      FieldCursor cursor(text, sample_.delimiter, line);
      Record record;
      record.read(cursor);
      add_row(record, reader);
    }
    skipped_.row_follows();
  }

  void add_row(const Record& record, RowReader& reader) const {
    const std::size_t fields = record.width_within(width());
    if (fields != width()) {
      fail(Code::data,
           "{}, line {}: {} where the table has {}, so column {} is {}; correct the line, or give "
           "--delimiter or --header if the table was misread",
           header_.file, record.line, count_of(static_cast<Index>(fields), "field"), width(),
           std::min(fields, width()) + 1, fields < width() ? "absent" : "extra");
    }
    reader.add_row([&](std::size_t i) {
      const std::size_t column = reader.columns()[i];
      return column < record.fields.size() ? reader.parse(i, record.fields[column], record.line)
                                           : reader.absent(i);
    });
  }

  void finish() {
    skipped_.finish();
    if (footer_.empty()) return;
    note(fmt::format("skipped a footer of {} from line {}: {}",
                     count_of(std::ssize(footer_), "line"), footer_.front().first,
                     quote(footer_.front().second)));
  }

  Input input_;
  Header header_;
  Sample sample_;
  std::span<const SampleRow> data_;  ///< The sample's rows of data, until `start`.
  Asides asides_;
  SkippedLines skipped_;
  bool same_source_;  ///< Whether it has the delimiter of the model's table.
  bool quotes_text_ = false;
  bool doubted_quote_ = false;
  Index line_;  ///< Of the first byte that the input holds.
  std::optional<QuickRows> quick_;
  Record record_;
  std::vector<std::pair<Index, std::string>> footer_;  ///< Each line's number and text.
};

}  // namespace

bool shows_columns(std::string_view head, const Dialect& dialect, const Expected& expected) {
  const Sample sample = take_sample(head, dialect, expected);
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
  Sample sample = take_sample(head, dialect, expected);
  // Unless the head is the whole file, it may end within quotes, or before the first row.
  const bool whole = input.ended() && head.size() == input.held().size();
  if (whole || sample.fault != Record::Fault::open_quote)
    check_record(file, sample.fault, sample.end_line);
  const auto no_rows = [&]() -> std::unique_ptr<Table> {
    if (whole) return {};
    if (head.size() > longest_line) refuse_long_line(file, sample.end_line);
    check_record(file, sample.fault, sample.end_line);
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
  return std::make_unique<DelimitedTable>(std::move(input), std::move(layout), std::move(sample),
                                          first_line(dialect), expected);
}

}  // namespace gprelm::tables
