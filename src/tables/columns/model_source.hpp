#pragma once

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

 private:
  bool open_next();
  std::optional<Rows> read(std::vector<double>& buffer);

  TableQueue queue_;
  std::string name_;
  const DataOptions& options_;
  const Schema& schema_;
  Use use_;
  Index chunk_rows_;
  RowReader reader_;
  std::unique_ptr<Table> table_;
  bool started_ = false;
  ReadAhead ahead_;
};

}  // namespace gprelm::tables
