// A model from its survey up to its hidden layer, and from its solution to the end.
#pragma once

#include <optional>

#include "fit/solve.hpp"
#include "model/data.hpp"

namespace gprelm::detail {

/// Puts first in the survey's sample the rows that may not shape the layer, and returns their
/// number. `options`, here and below, have been through `with_defaults`.
Index set_rows_aside(Job& job, Survey& survey, const FitOptions& options);

struct Draft {
  ModelData model;              ///< With its schema, layers and totals.
  std::optional<int> exponent;  ///< Where growth left the noise; see `NoiseSearch`.
  Index honest = 0;  ///< The sample's rows, from the first, that did not shape the layer.
};

/// Chooses the hidden layer. `aside` is what `set_rows_aside` returned.
Draft draft_model(Job& job, const Survey& survey, Index aside, const FitOptions& options);

/// Of so many whole fits.
Workload rough_workload(const Survey& survey, const FitOptions& options, Index fits = 1);

/// Sets what the model's `Info` says of its precision, from its posterior.
void describe_precision(ModelData& model);

/// Calibrates a draft that has its kept rows, and fills in its `Info`.
void finish_model(Job& job, const Solution& solution, ModelData& model);

}  // namespace gprelm::detail
