// Parses delimited text on all threads. Nearly every row is *plain*: it has the table's width, and
// only values that `RowReader::glance` can give. Threads turn those into numbers, and note where
// the other rows lie, which one thread then reads in their turn. So the codes, the messages and the
// first error do not depend on the number of threads.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tables/read/records.hpp"
#include "tables/read/row_reader.hpp"

namespace gprelm::tables {

class QuickRows {
 public:
  /// The reader must have begun the table, whose rows have `width` fields and about `row_bytes`.
  QuickRows(const RowReader& reader, char delimiter, std::size_t width, std::size_t row_bytes);

  /// How much text keeps the threads busy.
  [[nodiscard]] std::size_t batch_bytes() const { return piece_bytes_ * pieces_.size(); }

  struct Extent {
    std::size_t bytes = 0;
    Index lines = 0;
  };

  /// Parses about a batch of these whole lines, up to any quote that is still open. They must stay
  /// in place until `next` has given every row.
  Extent parse(std::string_view text, Index first_line);

  /// Some plain rows, or else a cursor at another row.
  struct Step {
    std::span<const double> plain{};
    std::optional<FieldCursor> other{};
  };

  /// At most `most` rows. Nothing once all are given.
  std::optional<Step> next(Index most);

 private:
  struct Other {
    std::size_t values_before;
    const char* place;
    Index lines_before;
  };

  /// What one thread makes of the rows that start in part of the text. It has cache lines to
  /// itself.
  struct alignas(128) Piece {
    const char* start = nullptr;
    const char* end = nullptr;  ///< Where it should stop, and afterwards where it did.
    Index first_line = 0;
    Index lines = 0;
    std::vector<double> values{};
    std::vector<Other> others{};
  };

  struct Slot {
    int request = -1;
    bool number = false;  ///< Whether `FieldCursor::next_number` may read it.
  };

  void plan();
  void parse_piece(Piece& piece) const;
  bool parse_row(FieldCursor& cursor, double* row) const;

  const RowReader& reader_;
  char delimiter_;
  std::vector<Slot> slots_;  ///< For each column.
  bool all_other_ = false;
  std::size_t piece_bytes_;
  std::vector<Piece> pieces_;
  const char* text_end_ = nullptr;

  std::size_t parsed_ = 0;  ///< Pieces.
  // How far `next` has come.
  std::size_t piece_ = 0;
  std::size_t value_ = 0;
  std::size_t other_ = 0;
};

}  // namespace gprelm::tables
