// What a model is calibrated on: rows, and what a fit that had not seen them said of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "model/training_state.hpp"
#include "posterior/residuals.hpp"

namespace gprelm::detail {

/// Encoded rows, with what a fit without each would have said of it.
struct LeftOut {
  Sample rows;
  HostMatrix outputs;
  std::vector<std::vector<double>> leverages;  ///< For each of the posterior's noises.
  std::vector<Index> noise_numbers{};          ///< As the posterior's.
  HostMatrix gains{};                          ///< See `averaging_gains`.

  [[nodiscard]] double leverage(Index output, Index row) const {
    return leverages[noise_numbers.empty() ? 0 : noise_numbers[output]][row];
  }

  /// Of the residual, over that of the noise, were the noise even.
  [[nodiscard]] double variance(Index output, Index row) const {
    return 1 / rows.precision(row) + leverage(output, row);
  }

  [[nodiscard]] double residual(Index output, Index row) const {
    return rows.y(output, row) - outputs(output, row);
  }

  void append(const LeftOut& other, Index row);
};

/// What a row's residual is divided by when one of its observations is left out.
double divisor_for_one(const Sample& rows, Index row, const Residuals& residuals);

/// Leaves out each of some encoded training rows in turn, given their residuals at the first noise.
LeftOut leave_out(Sample rows, const Residuals& residuals);
/// The same for all of a posterior's noises.
LeftOut leave_out(Job& job, const Network& network, const Posterior& posterior, Sample rows,
                  const Residuals& residuals);

/// The mean of value(row) over the rows that `weights` covers.
template <class Value>
double weighted_mean(const std::vector<double>& weights, const Value& value) {
  double sum = 0;
  for (Index row = 0; row < std::ssize(weights); ++row) sum += weights[row] * value(row);
  return sum / std::reduce(weights.begin(), weights.end());
}

/// The size of new rows' errors over that of the calibration rows', where each of those is divided
/// by unit(row).
template <class Unit>
double averaging_factor(const LeftOut& left_out, Index output, const Unit& unit) {
  // Forests that disagree more than this do so at a few wild rows, which say little of the others.
  constexpr double most_gain = 0.25;
  double gains = 0;
  double squares = 0;
  for (Index row = 0; row < left_out.gains.cols; ++row) {
    gains += left_out.gains(output, row) / (unit(row) * unit(row));
    squares += std::pow(left_out.residual(output, row) / unit(row), 2);
  }
  return squares > 0 ? std::sqrt(1 - std::min(gains / squares, most_gain)) : 1;
}

}  // namespace gprelm::detail
