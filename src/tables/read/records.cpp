#include "tables/read/records.hpp"

#include <algorithm>
#include <utility>

#include "tables/read/limits.hpp"

namespace gprelm::tables {

Records::Records(char delimiter, Index first_line)
    : whitespace_(delimiter == ' '), line_(first_line) {
  csv_init(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser_, delimiter);
  csv_set_blk_size(&parser_, std::size_t{1} << 20U);
}

Records::~Records() { csv_free(&parser_); }

const Record* Records::next() {
  if (next_row_ == rows_.size()) return nullptr;
  const std::size_t first = next_row_ == 0 ? 0 : rows_[next_row_ - 1].end;
  const Row& row = rows_[next_row_++];
  record_.line = row.line;
  record_.fields.clear();
  for (std::size_t i = first; i < row.end; ++i) {
    record_.fields.emplace_back(text_.data() + bounds_[i], bounds_[i + 1] - bounds_[i]);
  }
  return &record_;
}

void Records::drop_finished_rows() {
  if (rows_.empty()) return;
  const std::size_t dropped = bounds_[open_field_];
  text_.erase(0, dropped);
  bounds_.erase(bounds_.begin(), bounds_.begin() + static_cast<std::ptrdiff_t>(open_field_));
  for (std::size_t& bound : bounds_) bound -= dropped;
  rows_.clear();
  next_row_ = open_field_ = 0;
}

void Records::add(std::string_view block) {
  drop_finished_rows();
  if (whitespace_) {
    spaced_ = block;
    std::ranges::replace(spaced_, '\t', ' ');
    block = spaced_;
  }
  open_bytes_ += block.size();
  if (block.empty()) {
    // Strict only now: a quote inside a bare field (5" pipe) is ordinary text.
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    if (csv_fini(&parser_, on_field, on_row, this) != 0) end_ = End::open_quote;
  } else if (csv_parse(&parser_, block.data(), block.size(), on_field, on_row, this) <
                 block.size() ||
             open_bytes_ > longest_line) {
    end_ = End::long_line;
  }
  ended_ = block.empty() || end_ != End::clean;
}

void Records::on_field(void* text, std::size_t size, void* self) {
  Records& records = *static_cast<Records*>(self);
  // Beyond the limit by one, for a delimiter at the end of the row.
  if (records.bounds_.size() - 1 - records.open_field_ > most_columns + 1) {
    records.end_ = End::wide_line;
  } else if (text != nullptr) {
    records.text_.append(static_cast<const char*>(text), size);
    records.bounds_.push_back(records.text_.size());
  } else if (!records.whitespace_) {
    records.bounds_.push_back(records.text_.size());
  }
}

void Records::on_row(int ending, void* self) {
  Records& records = *static_cast<Records*>(self);
  if (records.end_ != End::clean) return;
  const std::size_t fields = records.bounds_.size() - 1 - records.open_field_;
  const auto text = std::string_view(records.text_).substr(records.bounds_[records.open_field_]);
  const bool ends_crlf = records.after_return_ && ending == '\n' && fields == 0;
  records.after_return_ = ending == '\r';
  records.open_bytes_ = 0;
  if (text.empty()) {
    records.bounds_.resize(records.open_field_ + 1);
    if (fields > 0) ++records.empty_run_;
  } else {
    records.open_field_ += fields;
    records.rows_.push_back({records.line_, records.open_field_});
    records.empty_rows_ += std::exchange(records.empty_run_, 0);
  }
  if (!ends_crlf) records.line_ += 1 + std::ranges::count(text, '\n');
}

}  // namespace gprelm::tables
