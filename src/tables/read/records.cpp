#include "tables/read/records.hpp"

#include <algorithm>
#include <utility>

#include "tables/read/limits.hpp"

namespace gprelm::tables {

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
  if (delimiter_ == ' ') {
    spaced_ = block;
    std::ranges::replace(spaced_, '\t', ' ');
    block = spaced_;
  }
  open_bytes_ += block.size();
  split(block);
  if (open_bytes_ > longest_line) {
    end_ = End::long_line;
  } else if (block.empty() && place_ == Place::in_quotes) {
    end_ = End::open_quote;
  } else if (block.empty() && place_ != Place::before_row) {
    take('\r');  // A line feed could be taken for the second half of a CRLF.
  }
  ended_ = block.empty() || end_ != End::clean;
}

void Records::split(std::string_view block) {
  while (!block.empty()) {
    // Most bytes lie within a field, and are copied a run at a time.
    std::size_t run = 0;
    if (place_ == Place::in_bare_field) {
      while (run < block.size() && !ends_field(block[run])) ++run;
    } else if (place_ == Place::in_quotes) {
      run = std::min(block.find('"'), block.size());
    }
    if (run > 0) text_ += block.substr(0, run);
    if (run == block.size()) return;
    take(block[run]);
    block.remove_prefix(run + 1);
  }
}

void Records::take(char byte) {
  if (ends_field(byte) && place_ != Place::in_quotes) {
    if (byte == delimiter_ || place_ != Place::before_row) end_field();
    if (byte != delimiter_) end_row(byte);
  } else if (place_ == Place::before_row || place_ == Place::before_field) {
    if (is_blank(byte)) return;
    place_ = byte == '"' ? Place::in_quotes : Place::in_bare_field;
    if (byte != '"') text_ += byte;
  } else if (place_ == Place::after_quote && byte == '"' && text_.back() == '"') {
    place_ = Place::in_quotes;  // Two quotes stand for one.
  } else {
    text_ += byte;
    if (byte == '"') {
      place_ = Place::after_quote;
    } else if (!is_blank(byte)) {
      place_ = Place::in_quotes;
    }
  }
}

void Records::end_field() {
  const bool quoted = std::exchange(place_, Place::before_field) == Place::after_quote;
  while (text_.size() > bounds_.back() && is_blank(text_.back())) text_.pop_back();
  if (quoted) text_.pop_back();
  // Beyond the limit by one, for a delimiter at the end of the row.
  if (bounds_.size() - 1 - open_field_ > most_columns + 1) {
    end_ = End::wide_line;
  } else if (delimiter_ != ' ' || quoted || text_.size() > bounds_.back()) {
    bounds_.push_back(text_.size());
  }
}

void Records::end_row(char ending) {
  place_ = Place::before_row;
  if (end_ != End::clean) return;
  const std::size_t fields = bounds_.size() - 1 - open_field_;
  const auto text = std::string_view(text_).substr(bounds_[open_field_]);
  const bool ends_crlf = after_return_ && ending == '\n' && fields == 0;
  after_return_ = ending == '\r';
  open_bytes_ = 0;
  if (text.empty()) {
    bounds_.resize(open_field_ + 1);
    if (fields > 0) ++empty_run_;
  } else {
    open_field_ += fields;
    rows_.push_back({line_, open_field_});
    empty_rows_ += std::exchange(empty_run_, 0);
  }
  if (!ends_crlf) line_ += 1 + std::ranges::count(text, '\n');
}

}  // namespace gprelm::tables
