// The library's options on the command line. Their names, spellings and help come from the table in
// base/option_table.hpp.
#pragma once

#include <optional>
#include <vector>

#include "cli/parser.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::cli {

inline constexpr const char* model_heading = "Model (numbers may be written as 2^-20)";

/// The settings that `cv` takes lists of. Where `fit` takes them, no list has more than one value.
struct Grid {
  std::vector<std::vector<Index>> hidden{};  ///< Each layer's nodes.
  std::vector<double> sigma{};
  std::optional<std::vector<double>> lambda2{};  ///< Empty for "auto", which only `rbf` takes.
  std::vector<Index> degree{};
};

void add_options(const Group& command, Compute& compute);
void add_options(const Group& command, UpdateOptions& options);
void add_options(const Group& command, PredictOptions& options);

/// The settings of a `Grid` go there, and not to `options`. Only with `lists` may they have several
/// values.
void add_options(const Group& command, FitOptions& options, Grid& grid, bool lists);

ValidationOptions with_grid(ValidationOptions options, const Grid& grid);

/// The options of a grid that has one point.
FitOptions only_point(const ValidationOptions& grid);

}  // namespace gprelm::cli
