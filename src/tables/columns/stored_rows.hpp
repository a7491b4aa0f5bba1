// Rows that can be read again and again, in bounded memory.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gprelm/view.hpp"
#include "tables/columns/read_ahead.hpp"
#include "tables/read/row_reader.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

/// From a `RowReader`'s rows to a model's. A fit knows it only after the last row.
struct Coding {
  Shape shape{};
  std::vector<std::size_t> kept_inputs{};  ///< Empty for all.
  /// A place in the row, and the model's code for each of the reader's.
  std::vector<std::pair<std::size_t, std::vector<double>>> codes{};

  /// Changes the rows in place, and gives their views.
  Rows apply(double* values, Index rows) const;
};

/// One file's rows.
struct StoredRows {
  Replay replay{};
  std::shared_ptr<const Coding> coding{};
};

/// Hands out files a chunk at a time.
class StoredSource final : public Source {
 public:
  /// The files must outlive the source.
  StoredSource(std::span<const StoredRows> files, Index chunk_rows);

  void rewind() override;
  std::optional<Rows> next() override;

 private:
  std::optional<Rows> read(std::vector<double>& buffer);

  std::span<const StoredRows> files_;
  Index chunk_rows_;
  std::size_t file_ = 0;
  Index row_ = 0;
  bool read_through_ = false;
  ReadAhead ahead_;
};

/// All of a file's rows in memory.
class RowsInMemory {
 public:
  explicit RowsInMemory(StoredRows file);
  RowsInMemory(const RowsInMemory&) = delete;
  RowsInMemory& operator=(const RowsInMemory&) = delete;

  [[nodiscard]] const Rows& rows() const { return rows_; }

 private:
  std::vector<double> values_;
  Rows rows_;
};

/// How many rows of so many values make a chunk that keeps the threads busy. It takes 64 MiB at
/// most, and a sixteenth of `memory` if that is not 0.
Index chunk_rows_for(Index values, Index memory = 0);

}  // namespace gprelm::tables
