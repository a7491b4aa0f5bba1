// What turns a posterior into intervals, probabilities and the novelty flag.
#pragma once

#include <span>
#include <vector>

#include "features/network.hpp"
#include "fit/kept_rows.hpp"

namespace gprelm::detail {

/// Values with counts, sorted once.
class Quantiles {
 public:
  Quantiles(std::span<const double> values, std::span<const double> counts);
  /// With equal counts, the value of rank probability * (n + 1), interpolated.
  [[nodiscard]] double at(double probability) const;

 private:
  std::vector<double> values_;
  std::vector<double> positions_;  ///< Each value stands at the middle of its count.
  double total_ = 0;
};

/// The distribution of one output's scores.
class ResidualDistribution {
 public:
  ResidualDistribution(std::span<const double> scores, std::span<const double> counts);
  /// The root mean square.
  [[nodiscard]] double deviation() const { return deviation_; }
  /// Where the rows are too few for it, an exponential tail continues theirs.
  [[nodiscard]] double quantile(double probability) const;

 private:
  Quantiles quantiles_;
  double rows_;
  double deviation_ = 0;
};

struct Calibration : KeptRows {
  double mean_weight = 1;

  /// A row is novel above this leverage, or with an input outside its column of `box` (2 x D).
  double leverage_limit = 0;
  HostMatrix box{};

  /// For classes: the probabilities are softmax(sharpness * outputs).
  double inverse_temperature = 1;

  /// For regression. The logarithm of the noise's relative size is a second model, on the first
  /// nodes, whose value is kept within its column of `noise_range` (2 x M).
  ConstArray head{};
  HostMatrix noise_range{};
  /// The honest rows' leave-one-out residuals (M x honest), each divided by its `spread`.
  HostMatrix scores{};

  /// How much each honest row counts. A row is held out by chance, with all its repeats, so their
  /// number is capped: otherwise one much-repeated row would decide every interval.
  [[nodiscard]] std::vector<double> influence() const;

  /// What a score is multiplied by, given the noise model's value and the variance that the row
  /// would have if the noise were even: its leverage plus the inverse of its weight.
  [[nodiscard]] double spread(Index output, double log_size, double variance) const;

  /// One for each row of `scores`.
  [[nodiscard]] std::vector<ResidualDistribution> residual_distributions() const;
};

/// The noise model's network: the correlation features of the first nodes of the last layer.
Network noise_network(Network network, Index nodes);

/// Replaces `values` by softmax(sharpness * values).
void softmax(double inverse_temperature, std::span<double> values);

}  // namespace gprelm::detail
