// The reader's numbers, dates and missing values. Its categories are in row_labels.cpp.
#include "tables/read/row_reader.hpp"

#include <algorithm>
#include <utility>

#include "tables/messages.hpp"

namespace gprelm::tables {
namespace {

std::string size_fault(double number) {
  return std::isinf(number) ? "is infinite"
                            : fmt::format("is beyond the limit of ±{}", largest_number);
}

}  // namespace

RowReader::RowReader(Shape shape, std::vector<Request> requests, Dialect dialect,
                     Reading remembered, int threads, Messages messages)
    : shape_(shape),
      requests_(std::move(requests)),
      dialect_(std::move(dialect)),
      remembered_(std::move(remembered)),
      marks_(dialect_.missing.empty() ? remembered_.missing : dialect_.missing),
      threads_(threads),
      messages_(std::move(messages)),
      missing_(shape.width()),
      labels_(shape.width()) {
  for (const auto& [count, kind] : {std::pair(shape.weights, Kind::number),
                                    {shape.groups, Kind::group},
                                    {shape.times, Kind::time},
                                    {shape.texts, Kind::text}}) {
    requests_.insert(requests_.end(), count, {.kind = kind});
  }
  for (const Request& request : requests_) {
    kinds_.push_back(request.kind);
    if (request.fitted != nullptr && request.kind == Kind::category) labels_of(kinds_.size() - 1);
  }
}

void RowReader::begin(Table& table, std::vector<std::size_t> columns) {
  header_ = &table.header();
  columns_ = std::move(columns);
  notation_.reset();
  date_order_ = dialect_.dates ? dialect_.dates : remembered_.dates;
  quotes_text_ = false;
  unit_ = "line";
  earlier_rows_ = rows_;
  table.start(*this);
}

void RowReader::suggest(std::size_t i, Kind kind) {
  if (kinds_[i] != Kind::unknown || kind == Kind::unknown) return;
  if (kind == Kind::date && i >= shape_.inputs) {
    fail(Code::data,
         "{}: the target, {}, holds dates; turn them into numbers, or choose another with --target",
         header_->file, header_->describe(columns_[i]));
  }
  kinds_[i] = kind;
  if (kind == Kind::category || !labels_[i]) return;
  missing_[i] += labels_[i]->values;  // They were undecided.
  labels_[i].reset();
}

void RowReader::weigh(const Evidence& evidence, bool same_source) {
  notation_ = dialect_.decimal ? Notation{*dialect_.decimal, true}
                               : evidence.notation(same_source ? remembered_.notation : Notation{});
  if (!dialect_.decimal && !same_source && remembered_.notation.decimal == ',' &&
      evidence.leaves_notation_open()) {
    messages_.warn(fmt::format(
        "{}: took the point for the decimal mark, since the delimiter is not that of the model's "
        "table, which had decimal commas; if this has them too, give --decimal comma",
        header_->file));
  }
  if (!dialect_.dates) date_order_ = evidence.date_order(remembered_.dates);
}

void RowReader::add_rows(std::span<const double> rows) {
  values.insert(values.end(), rows.begin(), rows.end());
  const std::size_t width = shape_.width();
  for (const double* row = rows.data(); row != rows.data() + rows.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) {
      if (std::isnan(row[i])) {
        ++missing_[i];
      } else if (kinds_[i] == Kind::category) {
        count_label(i, row[i]);
      }
    }
    ++rows_;
  }
}

double RowReader::absent(std::size_t i) {
  ++missing_[i];
  if (kinds_[i] == Kind::text) texts.emplace_back();
  return NAN;
}

std::optional<double> RowReader::glance_at_number(std::size_t i, std::string_view text) const {
  const std::optional<double> number = to_number(text, notation());
  if (!number) return is_missing_number(text) ? std::optional<double>(NAN) : std::nullopt;
  if (std::isnan(*number) || is_marked(i, *number)) return NAN;
  return std::abs(*number) <= largest_number ? number : std::nullopt;
}

std::optional<double> RowReader::glance(std::size_t i, Field field) const {
  const std::string_view text = field.text;
  if (is_marked(i, text)) return NAN;
  switch (kinds_[i]) {
    case Kind::number:
      return glance_at_number(i, text);
    case Kind::date:
      return is_missing_number(text) ? NAN : to_seconds(text, date_order_);
    case Kind::time: {
      const std::optional<double> number = glance_at_number(i, text);
      return number && !std::isnan(*number) ? number : to_seconds(text, date_order_);
    }
    case Kind::group:
      return text.empty() ? std::nullopt : std::optional(group_code(text));
    case Kind::text:
      return {};
    default:
      return glance_at_label(i, field);
  }
}

double RowReader::parse(std::size_t i, Field field, Index line) {
  if (const std::optional<double> value = glance(i, field)) {
    if (std::isnan(*value)) return absent(i);
    if (kinds_[i] == Kind::category) count_label(i, *value);
    return *value;
  }
  if (kinds_[i] == Kind::text) {
    texts.emplace_back(field.text);
    return 0;
  }
  if (kinds_[i] == Kind::category) return label(i, field.text, line);
  if (kinds_[i] != Kind::unknown) reject_value(i, field.text, line);
  Census census;
  census.add(field.text);
  const bool open = census.kind() == Kind::unknown;
  if (open && i < shape_.inputs) return undecided(label(i, trimmed(field.text), line));
  suggest(i, open ? Kind::category : census.kind());
  return parse(i, field, line);
}

double RowReader::other_number(std::size_t i, double value, Index line) {
  if (std::isnan(value) || is_marked(i, value)) return absent(i);
  if (std::abs(value) <= largest_number) return value;
  reject(i, fmt::to_string(value), line, size_fault(value) + "; correct it, or make it NaN");
}

void RowReader::reject(std::size_t i, std::string_view field, Index line,
                       std::string_view reason) const {
  fail(Code::data, "{}, {} {}, {}: {} {}", header_->file, unit_, line,
       header_->describe(columns_[i]), quote(field), reason);
}

void RowReader::reject_value(std::size_t i, std::string_view field, Index line) const {
  if (kinds_[i] == Kind::group) reject(i, field, line, "is empty, but every row needs its group");
  if (kinds_[i] == Kind::number) {
    const std::optional<double> number = to_number(field, notation());
    if (!number) reject_word(i, field, line);
    reject(i, field, line, size_fault(*number) + "; correct it, or leave the field empty");
  }
  if (is_date(field)) {
    reject(i, field, line,
           date_order_ ? fmt::format("is not a date in the order {}; correct it, or give --dates",
                                     date_order_names[static_cast<int>(*date_order_)])
                       : "could be more than one date; give --dates dmy, mdy or ymd");
  }
  reject(i, field, line,
         kinds_[i] == Kind::time
             ? "is not a time; every row needs a number, or a date such as 2024-03-09 or "
               "2024-03-09 14:30"
             : "is not a date; correct it, or give it to --missing if it marks a gap" +
                   fmt::format(fmt::runtime(requests_[i].remedy), columns_[i] + 1));
}

void RowReader::reject_word(std::size_t i, std::string_view field, Index line) const {
  if (is_number(field) && notation_) {
    reject(i, field, line,
           notation_->grouped
               ? "does not have the decimal mark that --decimal names, or named for the fit"
               : "needs --decimal point (as in 1,234.5) or --decimal comma (as in 1.234,5)");
  }
  const std::string if_first =
      fmt::format("; remove a line of titles, or give --header {} for one of names", line);
  reject(i, field, line,
         fmt::format("is not a number; correct it, or give it to --missing if it marks a gap{}{}",
                     rows_ == earlier_rows_ && header_->inferred ? if_first : "",
                     fmt::format(fmt::runtime(requests_[i].remedy), columns_[i] + 1)));
}

}  // namespace gprelm::tables
