#include "tables/read/quick_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/parallel.hpp"
#include "tables/read/asides.hpp"

namespace gprelm::tables {
namespace {

/// A piece and its numbers stay in one core's cache.
constexpr std::size_t least_piece_bytes = std::size_t{1} << 17U;
/// Several for each thread even out their work. The most bound the memory.
constexpr std::size_t pieces_a_thread = 8;
constexpr std::size_t most_pieces = 64;
constexpr std::size_t most_batch_bytes = std::size_t{1} << 24U;

/// The start of the first line after `offset`.
const char* line_after(std::string_view text, std::size_t offset) {
  const std::size_t ending = text.find_first_of("\r\n", offset);
  if (ending == std::string_view::npos) return text.data() + text.size();
  return text.data() + ending + (text.substr(ending).starts_with("\r\n") ? 2 : 1);
}

}  // namespace

QuickRows::QuickRows(const RowReader& reader, char delimiter, std::size_t width,
                     std::size_t row_bytes)
    : reader_(reader),
      delimiter_(delimiter),
      slots_(width),
      piece_bytes_(std::clamp(row_bytes, least_piece_bytes, most_batch_bytes)),
      pieces_(std::min(
          {pieces_a_thread * reader.threads(), most_pieces, most_batch_bytes / piece_bytes_})) {}

void QuickRows::plan() {
  const bool clashes = is_digit(delimiter_) || is_letter(delimiter_) ||
                       std::string_view("+-.").find(delimiter_) != std::string_view::npos;
  const bool plain_numbers =
      !clashes && reader_.notation() == Notation{} && reader_.marks().empty();
  all_other_ = reader_.shape().texts > 0;
  for (int i = 0; const std::size_t column : reader_.columns()) {
    const bool own =
        column < slots_.size() && (slots_[column].request < 0 || slots_[column].request == i);
    if (own) slots_[column] = {i, plain_numbers && reader_.kind(i) == Kind::number};
    all_other_ = all_other_ || !own;
    ++i;
  }
}

QuickRows::Extent QuickRows::parse(std::string_view text, Index first_line) {
  plan();
  text_end_ = text.data() + text.size();
  Index count = 0;
  for (const char* start = text.data(); start != text_end_ && count < std::ssize(pieces_);) {
    Piece& piece = pieces_[count++];
    piece.start = start;
    start = piece.end = line_after(text, start - text.data() + piece_bytes_ - 1);
  }
  detail::parallel_for(reader_.threads(), count, [&](Index at) { parse_piece(pieces_[at]); });

  // A piece may have started within a quoted field. The one before it then ran past that start.
  Extent extent;
  piece_ = value_ = other_ = parsed_ = 0;
  for (Piece& piece : std::span(pieces_).first(count)) {
    if (piece.start != text.data() + extent.bytes) break;
    piece.first_line = first_line + extent.lines;
    extent = {static_cast<std::size_t>(piece.end - text.data()), extent.lines + piece.lines};
    ++parsed_;
  }
  return extent;
}

void QuickRows::parse_piece(Piece& piece) const {
  const std::size_t width = reader_.shape().width();
  piece.others.clear();
  piece.lines = 0;
  std::size_t used = 0;
  const char* const stop = std::exchange(piece.end, piece.start);
  FieldCursor cursor({piece.start, text_end_}, delimiter_, 0);
  while (piece.end < stop) {
    if (piece.values.size() < used + width) piece.values.resize(used + std::max(width, used / 4));
    cursor.start_row();
    const bool plain = !all_other_ && parse_row(cursor, &piece.values[used]);
    while (cursor.has_field()) cursor.next();
    if (cursor.open_quote()) break;
    if (plain && cursor.line() <= piece.lines + 1 &&
        static_cast<std::size_t>(cursor.place() - piece.end) <= longest_line) {
      used += width;
    } else {
      piece.others.push_back({used, piece.end, piece.lines});
    }
    piece.end = cursor.place();
    piece.lines = cursor.line();
  }
  piece.values.resize(used);
}

bool QuickRows::parse_row(FieldCursor& cursor, double* row) const {
  bool any = false;
  for (const Slot& slot : slots_) {
    if (!cursor.has_field()) return false;
    if (slot.number && cursor.next_number(row[slot.request])) {
      any = true;
      continue;
    }
    const Field field = cursor.next();
    if (&slot == slots_.data() && may_start_aside(field.text)) return false;
    if (slot.request < 0) continue;
    if (field.form == Field::Form::quoted && field.text.find('"') != std::string_view::npos)
      return false;
    const std::optional<double> value = reader_.glance(slot.request, field);
    if (!value) return false;
    row[slot.request] = *value;
    any = any || !std::isnan(*value);
  }
  while (cursor.has_field()) {
    if (!cursor.next().text.empty()) return false;
  }
  const std::span<const double> targets(row + reader_.shape().inputs, reader_.shape().targets);
  return any && std::ranges::none_of(targets, [](double y) { return std::isnan(y); });
}

std::optional<QuickRows::Step> QuickRows::next(Index most) {
  for (; piece_ < parsed_; ++piece_, value_ = other_ = 0) {
    const Piece& piece = pieces_[piece_];
    const bool last = other_ == piece.others.size();
    const std::size_t until = last ? piece.values.size() : piece.others[other_].values_before;
    if (value_ < until) {
      const std::size_t count = std::min(until - value_, most * reader_.shape().width());
      return Step{std::span(piece.values).subspan(std::exchange(value_, value_ + count), count)};
    }
    if (last) continue;
    const Other& other = piece.others[other_++];
    return Step{.other = FieldCursor({other.place, text_end_}, delimiter_,
                                     piece.first_line + other.lines_before)};
  }
  return {};
}

}  // namespace gprelm::tables
