// From files to the rows that the library takes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gprelm/schema.hpp"
#include "tables/columns/columns.hpp"
#include "tables/columns/stored_rows.hpp"
#include "tables/read/table.hpp"

namespace gprelm::tables {

enum class Task { regression, classification };

struct DataOptions {
  Dialect dialect{};
  ColumnOptions columns{};
  std::optional<Task> task{};
  /// Whether the fit encodes categories by their effects, and so takes any number of them unasked.
  bool effects = false;
  int threads = 1;
};

struct TrainingData {
  Schema schema{};
  std::vector<StoredRows> files{};
};

/// Reads the rows for a fit, and learns the columns' names and categories.
TrainingData load_training_data(std::span<const std::string> paths, const DataOptions& options,
                                const Messages& messages);

/// What a model's rows are read for. All but `predict` take the targets too. `update`, which also
/// serves a fit like the model, refuses a class that the model lacks.
enum class Use { predict, score, update };

/// Reads the columns that a model takes, in its order and with its codes. Only for `update` may the
/// file have no rows. Where one pass will do, `ModelSource` needs no temporary file.
StoredRows load_for_model(const std::string& path, const DataOptions& options, const Schema& schema,
                          Use use, const Messages& messages);

/// Reads a table of bare numbers.
StoredRows load_matrix(const std::string& path, const Messages& messages);

}  // namespace gprelm::tables
