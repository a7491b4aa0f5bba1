// From the kept rows' leave-one-out residuals, or from forecasts, to intervals, probabilities and
// the novelty flag.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fit/blueprint.hpp"
#include "fit/solve.hpp"
#include "model/calibration.hpp"

namespace gprelm::detail {

/// Those of the kept rows whose residuals `calibrate` needs.
Sample rows_to_leave_out(const Schema& schema, const KeptRows& kept, bool has_variance);

/// A calibration, and what else the same residuals show.
struct Calibrated {
  Calibration calibration{};
  std::vector<double> estimated_error{};  ///< See `Info`.
  double smallest_eigenvalue = 0;         ///< An estimate, for the N x N matrix plus the noise.
  /// The posterior's, or a more accurate one where the fit passes through its rows.
  std::vector<double> misfit{};
  std::optional<std::string> advice{};  ///< See `transform_advice`.
};

Calibrated calibrate(Job& job, const Blueprint& blueprint, const RowSummary& summary,
                     const Solution& solution);

}  // namespace gprelm::detail
