// What turns a posterior into intervals, probabilities and the novelty flag.
#pragma once

#include <span>
#include <vector>

#include "fit/sample.hpp"
#include "pass.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {

struct Calibration {
  /// Training rows as the caller gave them. The first `honest` did not shape the layer.
  Sample rows;
  Index honest = 0;
  double mean_weight = 1;

  /// A row is novel above this leverage, or with an input outside its column of `box` (2 x D).
  double leverage_limit = 0;
  HostMatrix box;

  /// For classes: the probabilities are softmax(sharpness * outputs).
  double sharpness = 1;

  /// For regression. The logarithm of the noise's relative size is a second model, on the first
  /// nodes, whose value is kept within its column of `head_range` (2 x M).
  ConstArray head;
  HostMatrix head_range;
  /// The honest rows' leave-one-out residuals (M x honest), each divided by its `spread`.
  HostMatrix scores;

  /// How much each honest row counts. A row is held out by chance, with all its repeats, so their
  /// number is capped: otherwise one much-repeated row would decide every interval.
  [[nodiscard]] std::vector<double> influence() const;

  /// The part of `network` that `head` reads.
  [[nodiscard]] Network head_network(const Network& network) const;

  /// What a score is multiplied by, given the head's value and the variance that the row would
  /// have if the noise were even: its leverage plus the inverse of its weight.
  [[nodiscard]] double spread(Index output, double head_value, double variance) const;

  /// The root mean square of an output's scores.
  [[nodiscard]] double score_deviation(Index output) const;
  /// Their quantile. Where the rows are too few for it, an exponential tail continues theirs.
  [[nodiscard]] double score_quantile(Index output, double probability) const;
};

/// With equal counts, the value of rank probability * (n + 1), interpolated.
double quantile(std::span<const double> values, std::span<const double> counts, double probability);

/// Replaces `values` by softmax(sharpness * values).
void softmax(double sharpness, std::span<double> values);

}  // namespace gprelm::detail
