// What turns a posterior into intervals, probabilities and the novelty flag.
#pragma once

#include <span>
#include <vector>

#include "features/network.hpp"
#include "gprelm/schema.hpp"

namespace gprelm::detail {

/// Values with counts, sorted once.
class Quantiles {
 public:
  Quantiles(std::span<const double> values, std::span<const double> counts);
  /// With equal counts, the value of rank probability * (n + 1), interpolated.
  [[nodiscard]] double at(double probability) const;

 private:
  std::vector<double> values_;
  std::vector<double> positions_;  ///< Each value stands at the middle of its count, and a common
                                   ///< row's at both ends.
  double size_ = 0;
  double total_ = 0;
};

/// The distribution of one output's normalized residuals.
class ResidualDistribution {
 public:
  ResidualDistribution(std::span<const double> residuals, std::span<const double> counts);
  /// The root mean square.
  [[nodiscard]] double deviation() const { return deviation_; }
  /// Where the rows are too few for it, an exponential tail continues theirs.
  [[nodiscard]] double quantile(double probability) const;

 private:
  Quantiles quantiles_;
  double rows_;
  double deviation_ = 0;
};

struct Calibration {
  /// How much each calibration row counts.
  std::vector<double> influence{};
  double mean_weight = 1;  ///< Of the training rows. Intervals are for a new row of this weight.

  /// A row is novel above this leverage, or with an input outside its column of the bounds (2 x D).
  double leverage_limit = 0;
  HostMatrix novelty_bounds{};

  /// For classes: the probabilities are softmax(inverse_temperature * outputs).
  double inverse_temperature = 1;

  /// For regression. The *noise model* gives the logarithm of the noise's relative size at a row.
  /// These are its coefficients on the features of `noise_network`, and its value is kept within
  /// its column of `noise_range` (2 x M).
  ConstArray noise_model{};
  HostMatrix noise_range{};
  /// The calibration rows' leave-one-out residuals (M x rows), each divided by its `error_scale`.
  HostMatrix normalized_residuals{};
  /// Intervals take a row's leverage to be at least this. Forecasts come from other models, whose
  /// leverages are not this one's. So they are all given one, and only a novel row's counts for
  /// more.
  double least_leverage = 0;

  [[nodiscard]] Index rows() const { return std::ssize(influence); }

  /// The size of error to expect at a row, given the noise model's value and the variance that the
  /// row would have if the noise were even: its leverage plus the inverse of its weight.
  [[nodiscard]] double error_scale(Index output, double log_size, double variance) const;

  /// One for each row of `normalized_residuals`.
  [[nodiscard]] std::vector<ResidualDistribution> residual_distributions() const;
};

/// Only intervals need one, and classes and the pseudo-inverse have none.
inline bool has_noise_model(const Schema& schema, bool has_variance) {
  return !schema.classifies() && has_variance;
}

/// The noise model's network: the correlation features of the first nodes of `leading_ridges`.
Network noise_network(Network network, Index nodes);

/// Replaces `values` by softmax(inverse_temperature * values).
void softmax(double inverse_temperature, std::span<double> values);

}  // namespace gprelm::detail
