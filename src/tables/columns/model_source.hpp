#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tables/columns/load.hpp"
#include "tables/columns/read_ahead.hpp"
#include "tables/columns/table_queue.hpp"

namespace gprelm::tables {

/// The columns that a model takes, in its order and with its codes, read once and kept nowhere.
class ModelSource final : public Source {
 public:
  /// The arguments must outlive the source. It has opened the first file when it returns.
  ModelSource(std::span<const std::string> paths, const DataOptions& options, const Schema& schema,
              Use use, Index chunk_rows, const Messages& messages);

  /// Allowed only before the first chunk.
  void rewind() override;

  /// For `Use::predict`, a chunk has no rows while a pipe is silent.
  std::optional<Rows> next() override;

  /// For `Use::predict`: the names of `ColumnOptions::kept`, and their fields in the last chunk,
  /// row by row.
  [[nodiscard]] const std::vector<std::string>& kept_names() const { return kept_names_; }
  [[nodiscard]] const std::vector<std::string>& kept_fields() const {
    return kept_[(chunks_given_ - 1) % 2];
  }

 private:
  RowReader first_reader(const std::string& path, const Messages& messages);
  bool open_next();
  std::optional<Rows> read(std::vector<double>& buffer);

  TableQueue queue_;
  std::string name_;
  const DataOptions& options_;
  const Schema& schema_;
  Use use_;
  Index chunk_rows_;
  std::unique_ptr<Table> table_;
  Roles first_roles_;
  RowReader reader_;
  std::vector<std::string> kept_names_;
  std::array<std::vector<std::string>, 2> kept_;  ///< They take turns, as the chunks' buffers do.
  std::size_t chunks_read_ = 0;
  std::size_t chunks_given_ = 0;
  ReadAhead ahead_;
};

}  // namespace gprelm::tables
