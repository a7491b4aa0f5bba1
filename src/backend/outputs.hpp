// The steps that finish a prediction: their arguments, and what they do with one row, written once
// for host and device code. As everywhere, a table's rows are the matrices' columns.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <variant>

#include "backend/elements.hpp"
#include "backend/steps/transform.hpp"

namespace gprelm::detail {

/// The noise model is a correlation layer on the model's first nodes. A correlation does not change
/// when a row is shifted or scaled, so the model's own features serve in place of those nodes'
/// outputs, and as a rule no sigmoid is computed twice.
struct NoiseModelBlock {
  ConstMatrix features;  ///< Those of the noise model's nodes.
  /// What `Backend::correlation_features` did to each row. Empty if the features are H itself.
  ConstMatrix centring;
  /// A column for each of the M outputs: the nodes' coefficients, which add up to 0 so that the
  /// features need no centring, and then that of the constant feature.
  ConstMatrix coefficients;
  /// M for each row. They come as the features' products with the nodes' coefficients, and leave as
  /// the noise model's values.
  Matrix values;
  ConstMatrix layer;   ///< The model's last: a node to a row, with its bias last.
  ConstMatrix inputs;  ///< That layer's.

  /// `mean` is that of the row's features, and `squares` the sum of their squares about it.
  GPRELM_ANYWHERE void finish(Index row, double mean, double squares) const {
    const Index nodes = features.rows;
    // Rounding errors are in proportion to the outputs as they were before the model centred them.
    const double taken_off = centring.empty() ? 0 : centring(0, row) * centring(1, row);
    // Far outside the data, the first nodes can all be so small beside a later one, or so alike,
    // that the model's centring has left few of their digits.
    const bool few_digits = squares < 1e-12 * static_cast<double>(nodes) * taken_off * taken_off;
    const double gain =
        few_digits ? start_again(row) : correlation_gain(squares, taken_off + mean, nodes);
    for (Index output = 0; output < values.rows; ++output) {
      values(output, row) = values(output, row) * gain + coefficients(nodes, output) * sqrt_half;
    }
  }

 private:
  [[nodiscard]] GPRELM_ANYWHERE double node_output(Index node, Index row) const {
    double z = 0;
    for (Index at = 0; at < inputs.rows; ++at) z += layer(node, at) * inputs(at, row);
    return sigmoid_of(z + layer(node, inputs.rows));
  }

  /// Sets a row's products from the nodes themselves, and returns their gain.
  [[nodiscard]] GPRELM_ANYWHERE double start_again(Index row) const {
    const Index nodes = features.rows;
    double mean = 0;
    for (Index node = 0; node < nodes; ++node) mean += node_output(node, row);
    mean /= static_cast<double>(nodes);
    for (Index output = 0; output < values.rows; ++output) values(output, row) = 0;
    double squares = 0;
    for (Index node = 0; node < nodes; ++node) {
      const double z = node_output(node, row) - mean;
      squares += z * z;
      for (Index output = 0; output < values.rows; ++output) {
        values(output, row) += coefficients(node, output) * z;
      }
    }
    return correlation_gain(squares, mean, nodes);
  }
};

/// Replaces `values` by softmax(inverse_temperature * values), and returns the logarithm of the sum
/// of those exponentials.
GPRELM_ANYWHERE inline double softmax_of(double inverse_temperature, double* values, Index count) {
  double largest = values[0];
  for (Index at = 1; at < count; ++at) largest = values[at] > largest ? values[at] : largest;
  double total = 0;
  for (Index at = 0; at < count; ++at) {
    values[at] = std::exp(inverse_temperature * (values[at] - largest));
    total += values[at];
  }
  for (Index at = 0; at < count; ++at) values[at] /= total;
  return inverse_temperature * largest + std::log(total);
}

GPRELM_ANYWHERE inline double sum_of_squared(const double* values, Index count) {
  double sum = 0;
  for (Index at = 0; at < count; ++at) sum += values[at] * values[at];
  return sum;
}

/// To first order, a probability's deviation where the logits are independent and of deviation 1.
/// `squares` is the sum of the squares of all the classes' probabilities.
GPRELM_ANYWHERE inline double probability_spread(double probability, double squares) {
  const double others = clip(squares - probability * probability, 0, 1);
  return probability * std::sqrt((1 - probability) * (1 - probability) + others);
}

/// The noise's relative size at a row. The noise model predicts its logarithm, and is trusted only
/// within the range that it had on the calibration rows.
GPRELM_ANYWHERE inline double noise_size(double log_size, double low, double high) {
  return std::exp(clip(log_size, low, high));
}

/// What takes one of the posterior's outputs to its target's own units.
struct OutputUnits {
  double offset = 0;
  double scale = 1;
  double unit_variance = 0;   ///< The function's variance at a leverage of 1.
  double least_log_size = 0;  ///< See `noise_size`.
  double most_log_size = 0;
  /// What a row's error scale is multiplied by to give the deviation, and each bound less the mean.
  double deviation = 1;
  double lower = 0;
  double upper = 0;
  Index leverage_row =
      0;             ///< Which of a row's leverages is this output's; see `Posterior::noisier`.
  double noise = 0;  ///< That of the posterior which gave this leverage.
};

/// Where the fields of `Outputs` go for some rows. What is empty is not wanted.
struct Results {
  Matrix mean{};
  Matrix deviation{};
  Matrix lower{};
  Matrix upper{};
  Matrix probability{};
  Matrix function_deviation{};
  Matrix gradient{};
  Matrix deviation_gradient{};
  MatrixOf<Index> label{};
  MatrixOf<std::uint8_t> novel{};
  /// The last two as doubles, which is how the C API gives them.
  Matrix real_label{};
  Matrix real_novel{};
  Matrix quantiles{};

  [[nodiscard]] Results col_range(Index first, Index count) const {
    const auto part = [&](auto matrix) { return matrix.col_range(first, count); };
    return {part(mean),     part(deviation),          part(lower),
            part(upper),    part(probability),        part(function_deviation),
            part(gradient), part(deviation_gradient), part(label),
            part(novel),    part(real_label),         part(real_novel),
            part(quantiles)};
  }
};

/// From the posterior's values at some rows to all their results but the gradients.
struct ValueStep {
  ConstMatrix means;         ///< M for each row, in scaled units.
  ConstMatrix leverage;      ///< One for each sigma, or empty if no result needs it.
  ConstMatrix log_sizes;     ///< The noise model's M values. Empty unless intervals are calibrated.
  const OutputUnits* units;  ///< M of them.

  /// In scaled units, a row's error scale is its noise's size times the square root of
  /// (base_variance + leverage). Without a noise model it is `kernel_scale` times the square root
  /// of (noise * leverage).
  double base_variance;
  double kernel_scale;
  double inverse_temperature;  ///< Of the softmax.
  bool logistic;               ///< Whether `means` are probabilities already.

  /// A row is novel above this leverage, or with an input outside its column of `novelty_bounds` (2
  /// x D).
  double leverage_limit;
  ConstMatrix novelty_bounds;
  View x;              ///< The rows as the caller gave them, on this device. Only novelty reads it.
  Matrix novel_tally;  ///< One for each row, to which 1 is added if it is novel. May be empty.

  Results out;

  /// D flags, which go with `novelty_bounds`: 0 for an input that no training row lacked.
  ConstMatrix had_gaps{};
  /// Q x M: what a row's error scale is multiplied by to give each quantile less the mean.
  ConstMatrix quantiles{};
  double least_leverage = 0;  ///< See `Calibration::least_leverage`.
  Transform transform = Transform::none;

  GPRELM_ANYWHERE void write(Index row) const {
    const double squares = logistic ? sum_of_squared(&means(0, row), means.rows) : 0;
    for (Index output = 0; output < means.rows; ++output) write_target(output, row, squares);
    if (!out.label.empty() || !out.real_label.empty()) write_label(row);
    if (!out.probability.empty() && !logistic)
      softmax_of(inverse_temperature, &out.probability(0, row), means.rows);
    if (!out.novel.empty() || !out.real_novel.empty()) write_novelty(row);
  }

 private:
  template <class T, class Value>
  GPRELM_ANYWHERE static void put(MatrixOf<T> result, Index at, Index row, Value value) {
    if (!result.empty()) result(at, row) = static_cast<T>(value);
  }

  /// `squares` is for `probability_spread`.
  GPRELM_ANYWHERE void write_target(Index output, Index row, double squares) const {
    const OutputUnits& unit = units[output];
    const double mean = unit.offset + unit.scale * means(output, row);
    put(out.mean, output, row, untransformed(transform, mean));
    put(out.probability, output, row, means(output, row));
    if (leverage.empty()) return;
    // The dual forms subtract, and so can fall below 0 by a rounding error.
    double row_leverage = clip(leverage(unit.leverage_row, row), 0, HUGE_VAL);
    if (logistic) {
      const double spread = inverse_temperature * probability_spread(mean, squares);
      row_leverage *= spread * spread;
    }
    put(out.function_deviation, output, row,
        untransformed_slope(transform, mean) * std::sqrt(unit.unit_variance * row_leverage));
    const double size = log_sizes.empty() ? kernel_scale
                                          : noise_size(log_sizes(output, row), unit.least_log_size,
                                                       unit.most_log_size);
    const double variance = log_sizes.empty()
                                ? unit.noise * row_leverage
                                : base_variance + clip(row_leverage, least_leverage, HUGE_VAL);
    const double error_scale = unit.scale * (size * std::sqrt(variance));
    put(out.deviation, output, row,
        untransformed_deviation(transform, mean, error_scale * unit.deviation));
    put(out.lower, output, row, untransformed(transform, mean + error_scale * unit.lower));
    put(out.upper, output, row, untransformed(transform, mean + error_scale * unit.upper));
    for (Index at = 0; at < quantiles.rows; ++at) {
      put(out.quantiles, output * quantiles.rows + at, row,
          untransformed(transform, mean + error_scale * quantiles(at, output)));
    }
  }

  /// The earliest of equal outputs wins.
  GPRELM_ANYWHERE void write_label(Index row) const {
    Index label = 0;
    for (Index output = 1; output < means.rows; ++output) {
      if (means(output, row) > means(label, row)) label = output;
    }
    put(out.label, 0, row, label);
    put(out.real_label, 0, row, label);
  }

  GPRELM_ANYWHERE void write_novelty(Index row) const {
    bool novel = leverage(0, row) > leverage_limit;
    for (Index col = 0; col < x.cols && !novel; ++col) {
      const double value = element(x, row, col);
      novel = value < novelty_bounds(0, col) || value > novelty_bounds(1, col) ||
              (std::isnan(value) && had_gaps(0, col) == 0);
    }
    put(out.novel, 0, row, novel);
    put(out.real_novel, 0, row, novel);
    if (novel && !novel_tally.empty()) novel_tally(0, row) += 1;
  }
};

/// From one output's derivatives with respect to the network's inputs, in scaled units, to those
/// with respect to the caller's columns.
struct GradientStep {
  ConstMatrix slopes;  ///< One for each of `terms`, for each row.
  const Term* terms;
  double scale;  ///< The target's.
  View x;        ///< The rows as the caller gave them, on this device.
  Matrix out;    ///< D for each row.
  /// Unless this is empty, the slopes are its own, and those of its square root are wanted.
  ConstMatrix radicands{};
  ConstMatrix factors{};  ///< Empty, or one more factor for each row.
  /// For the second term of a product rule: the slopes are multiplied by the root of `radicands`
  /// instead, and added to `out`.
  bool adds = false;

  GPRELM_ANYWHERE void write(Index row) const {
    double factor = scale * (factors.empty() ? 1 : factors(0, row));
    if (!radicands.empty()) {
      const double root = std::sqrt(clip(radicands(0, row), 0, HUGE_VAL));
      factor *= adds || root == 0 ? root : 0.5 / root;
    }
    for (Index col = 0; col < out.rows && !adds; ++col) out(col, row) = 0;
    for (Index input = 0; input < slopes.rows; ++input) {
      const Term& term = terms[input];
      out(term.column, row) +=
          factor * slopes(input, row) * term.slope(element(x, row, term.column));
    }
  }
};

/// Fills both triangles of `out` with `factor` times the lower one of `lower`, which may be `out`.
struct MirrorStep {
  ConstMatrix lower;
  double factor;
  Matrix out;
  ConstMatrix scales{};  ///< Unless this is empty, entry (i, j) also takes its factors i and j.

  /// For an entry on or below the diagonal.
  GPRELM_ANYWHERE void write(Index i, Index j) const {
    const double value = factor * lower(i, j) * (scales.empty() ? 1 : scales(0, i) * scales(0, j));
    out(i, j) = value;
    out(j, i) = value;
  }
};

/// Writes nothing, but throws unless one of the caller's arrays is in the GPU's memory. A kernel
/// that wrote through a wrong pointer would poison the whole process.
struct ResidenceCheck {
  std::string_view name;
  const void* data;
  Index bytes;
};

/// One of the steps by which `Backend::write_outputs` reaches the caller's arrays.
struct OutputBlock {
  std::variant<ResidenceCheck, ValueStep, GradientStep, MirrorStep> step;
};

}  // namespace gprelm::detail
