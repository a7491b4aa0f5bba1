// Made-up tables with thresholds, categories and gaps, and shorthand for their models.
#pragma once

#include <vector>

#include "support/tables.hpp"

namespace gprelm::test {

/// A column of so many categories.
Column categories(Index count);

/// The effect of a category in these tables: the same for every seed, and about standard normal.
double effect_of(Index category);

/// Three numbers, of which the last is sometimes missing, and one of 60 categories. The target is a
/// checkerboard of steps, a slope, the category's effect, and noise of deviation 0.1.
Table steps(Index rows, std::uint64_t seed = 1);
/// The same with the target cut into so many classes, after more noise.
Table step_classes(Index rows, Index classes, std::uint64_t seed = 1);
/// For either. `classes` is 0 for regression.
FitOptions step_options(Index classes = 0, const Compute& compute = {});
/// The same for a small layer that is sure to have every kind of node.
FitOptions small_mixed_layer(Index classes = 0, const Compute& compute = {});

/// One of a model's outputs, which has `each` values for every row.
Values output_of(const Model& model, const HostMatrix& x, std::span<double> Outputs::*field,
                 Index each, const Compute& compute = {});

/// Whether any of the warnings holds these words.
bool mentions(const std::vector<std::string>& warnings, std::string_view words);

double rmse(const Model& model, const Table& table);
double log_loss(const Model& model, const Table& table);
Table rows_from(const Table& table, Index first, Index count);

}  // namespace gprelm::test
