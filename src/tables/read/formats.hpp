// The readers that `open_table` chooses from. Text comes to them as UTF-8, without a byte-order
// mark, and `head` is the start of what their input holds. Each gives null if there are no rows.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tables/read/input.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

std::unique_ptr<Table> open_npy(Input input);
std::unique_ptr<Table> open_parquet(const Input& input);

/// Weka's format, dense or sparse, and KEEL's.
bool is_arff(std::string_view head);
std::unique_ptr<Table> open_arff(Input input);

bool is_libsvm(std::string_view head, const Expected& expected);
std::unique_ptr<Table> open_libsvm(Input input, const Dialect& dialect, const Expected& expected);

/// Whether these few lines are plainly the start of a delimited table of the expected columns.
bool shows_columns(std::string_view head, const Dialect& dialect, const Expected& expected);
std::unique_ptr<Table> open_delimited(Input input, std::string_view head, const Dialect& dialect,
                                      const Expected& expected);

/// A table whose rows come one after another from its input.
class StreamedTable : public Table {
 public:
  explicit StreamedTable(Input input) : input_(std::move(input)), header_{.file = input_.name()} {}

  [[nodiscard]] const Header& header() const final { return header_; }
  bool read(RowReader& reader, Index most) final;

 protected:
  /// Hands the reader a row, if the input holds a whole one.
  virtual bool read_row(RowReader& reader) = 0;

  /// After the last row.
  virtual void finish() {}

  Input input_;
  Header header_;
};

[[noreturn]] void refuse_wide_table(const std::string& file);

/// Throws unless it is UTF-8.
void check_name(const std::string& file, std::string_view name);

}  // namespace gprelm::tables
