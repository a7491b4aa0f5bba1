// The float32 arithmetic of fast precision, written once for host and device code.
//
// A feature that differed in its last bit could round to another whole number, and a candidate node
// could then win that had lost. So every back end takes these steps in this order, and fuses a
// product with a sum exactly where `fma` stands. The CPU's vector kernels follow them lane by lane.
#pragma once

#include <cmath>
#include <cstdint>

#include "backend/elements.hpp"
#include "backend/rounding.hpp"

namespace gprelm::detail {

/// Nodes in float32. Weights and biases are multiplied by -log2(e), so that a node's output is
/// 1 / (1 + 2^t), where t starts as the bias and takes in the inputs one at a time, by `fma`.
struct Float32Layer {
  /// Nodes of zeros follow the last up to a multiple of this, so that kernels read whole tiles.
  static constexpr Index padding = 8 * feature_group;

  const float* data = nullptr;
  Index nodes = 0;
  Index inputs = 0;

  /// Of a node's first weight. The next ones, and then its bias, follow `feature_group` apart.
  [[nodiscard]] GPRELM_ANYWHERE Index offset(Index node) const {
    return node / feature_group * feature_group * (inputs + 1) + node % feature_group;
  }
};

/// The constants of `float32_sigmoid`.
namespace sigmoid32 {
/// Beyond this exponent a sigmoid is within 1e-9 of 0 or 1, and squares could turn subnormal.
inline constexpr float reach = 30;
/// Adding this rounds to an integer, and leaves that plus the exponent's bias in the lowest bits.
inline constexpr float rounder = 0x1.8p23F + 127;
// 2^r = (even + odd) / (even - odd) to 6e-9 for |r| <= 1/2: its [3/3] Pade approximant.
inline constexpr float odd1 = 0.34657359F;    // ln(2) / 2.
inline constexpr float even2 = 0.048045301F;  // ln(2)^2 / 10.
inline constexpr float odd3 = 0.0027752054F;  // ln(2)^3 / 120.
}  // namespace sigmoid32

struct Fraction {
  float numerator;
  float denominator;
};

/// 1 / (1 + 2^t), for a finite t. Both its terms lie between 1/2 and 2^31.
GPRELM_ANYWHERE inline Fraction sigmoid_fraction(float t) {
  t = t < -sigmoid32::reach ? -sigmoid32::reach : t;
  t = t > sigmoid32::reach ? sigmoid32::reach : t;
  const float rounded = t + sigmoid32::rounder;
  const float r = t - (rounded - sigmoid32::rounder);
  std::uint32_t bits = 0;
  std::memcpy(&bits, &rounded, sizeof bits);
  bits <<= 23U;
  float power = 0;
  std::memcpy(&power, &bits, sizeof power);
  const float even = std::fma(r * r, sigmoid32::even2, 1.0F);
  const float odd = std::fma(r * r, sigmoid32::odd3, sigmoid32::odd1);
  const float below = std::fma(-r, odd, even);
  return {below, std::fma(power, std::fma(r, odd, even), below)};
}

GPRELM_ANYWHERE inline float float32_sigmoid(float t) {
  const Fraction fraction = sigmoid_fraction(t);
  return fraction.numerator / fraction.denominator;
}

/// Inputs are clipped to this, and weights to `largest_float32_weight`, so that no sum overflows.
inline constexpr double largest_float32_input = 0x1p24;
inline constexpr double largest_float32_weight = 0x1p60;

GPRELM_ANYWHERE inline float float32_input(double value) {
  return static_cast<float>(clip(value, -largest_float32_input, largest_float32_input));
}

/// What takes a row's hidden outputs h to its features, (h - mean) * gain. See Eq. 29.
struct Float32Centring {
  float mean = 0;
  float gain = 1;  ///< 0 where the outputs are too nearly equal for float32 to tell them apart.
};

/// `origin` is the first node's output. Entry i of `sums` adds up h - origin over the nodes i,
/// i + 16, ... in turn, and `squares` its squares, by `fma`. Both have 16 entries, and are spoilt.
GPRELM_ANYWHERE inline Float32Centring float32_centring(float origin, float* sums, float* squares,
                                                        Index nodes) {
  for (int half = feature_group / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) {
      sums[i] += sums[i + half];
      squares[i] += squares[i + half];
    }
  }
  const auto count = static_cast<float>(nodes);
  const float shift = sums[0] / count;
  const float squared_deviations = std::fma(-sums[0], shift, squares[0]);
  const bool resolved = squared_deviations > 0x1p-24F * count;
  return {origin + shift,
          resolved ? static_cast<float>(sqrt_half) / std::sqrt(squared_deviations) : 0};
}

/// Targets need more bits than features, so each is written as several whole numbers, its *digits*,
/// with about 24 bits in all.
struct Digits {
  int count;
  int largest;  ///< Each digit's unit is that of the one before, divided by twice this.

  /// Beside features of so many bits.
  GPRELM_ANYWHERE static constexpr Digits beside(int bits) {
    return bits < 12 ? Digits{3, largest_whole(8)} : Digits{2, largest_whole(12)};
  }

  /// Takes the leading digit off `value`, and leaves the rest in the next digit's units.
  GPRELM_ANYWHERE int take(double& value) const {
    // Unlike rint, this is no call on processors without SSE4.1.
    const double digit = (value + 0x1.8p52) - 0x1.8p52;
    value = (value - digit) * (2 * largest);
    return static_cast<int>(digit);
  }
};

/// What `Backend::round_rows` did with a row. All but the first get zeros.
enum class Fate : std::uint8_t {
  rounded,
  left_out,  ///< It cannot be written in so few bits, and needs float64.
  weightless,
};

/// The argument of `Backend::round_rows`. With u the square root of a row's weight, its whole
/// numbers are the features' u * (phi - centre) * gain, and then the digits of 1 + M *extras*: u,
/// and each target's u * (y - centre), times their gains. All the first digits come before the
/// second ones.
struct RowsToRound {
  Float32Layer layer;
  bool correlates = true;  ///< False if the features are the hidden outputs as they are.
  /// For each node, and zeros up to `padded(layer.nodes)`.
  const float* centres = nullptr;
  const float* gains = nullptr;
  ConstMatrix extras{};  ///< 2 x (1 + M): each extra's centre, which is 0 for u, and its gain.

  /// Rounding would drown a row whose u, times `sqrt_weight_gain`, is below `least_sqrt_weight`.
  /// The features' gains apply to u times `sqrt_weight_gain`, which keeps it within float32's
  /// range.
  double sqrt_weight_gain = 1;
  double least_sqrt_weight = 0;

  /// Unless this is empty, it has the rows' unweighted features, which take the place of the
  /// layer's hidden outputs. The layer then has as many nodes, and no inputs or weights.
  ConstMatrix given{};
  ConstMatrix inputs{};        ///< The layer's, a row to a column.
  ConstMatrix sqrt_weights{};  ///< Each row's u. Empty where all are 1.
  ConstMatrix targets{};       ///< Times u.
  Fate* fates = nullptr;       ///< The result for each row.

  /// Unless this is empty, the column of each rounded row gets the unweighted features that its
  /// whole numbers stand for. `units` has what a 1 is worth for each node, times u.
  Matrix features{};
  const double* units = nullptr;
  /// Unless this is empty too, the other rows' columns get their features in float32, and each row
  /// its mean and gain, as from `Backend::correlation_features`.
  Matrix centring{};

  /// How many whole numbers a row has.
  GPRELM_ANYWHERE static constexpr Index width(Index nodes, Index outputs, int bits) {
    return nodes + Digits::beside(bits).count * (1 + outputs);
  }

  [[nodiscard]] GPRELM_ANYWHERE double sqrt_weight(Index row) const {
    return sqrt_weights.empty() ? 1 : sqrt_weights(0, row);
  }
  [[nodiscard]] GPRELM_ANYWHERE float float32_sqrt_weight(Index row) const {
    return float32_input(sqrt_weight(row) * sqrt_weight_gain);
  }

  /// A feature before it is rounded to the nearest whole number, or on a tie to the even one.
  /// `gain` is the node's, times the row's `float32_sqrt_weight`.
  [[nodiscard]] GPRELM_ANYWHERE static float feature(float h, Float32Centring found, float centre,
                                                     float gain) {
    return std::fma(h - found.mean, found.gain, -centre) * gain;
  }

  /// `unweighting` is 1 / u.
  GPRELM_ANYWHERE void set_feature(Index node, Index row, int whole, double unweighting) const {
    features(node, row) = centres[node] + units[node] * unweighting * whole;
  }

  GPRELM_ANYWHERE void set_unrounded(Index node, Index row, float h, Float32Centring found) const {
    features(node, row) = (h - found.mean) * found.gain;
    if (node > 0) return;
    centring(0, row) = found.mean;
    centring(1, row) = found.gain;
  }

  /// Extra number `index`, in the units of its first digit.
  [[nodiscard]] GPRELM_ANYWHERE double extra(Index index, Index row) const {
    const double value = index == 0 ? sqrt_weight(row) : targets(index - 1, row);
    return (value - sqrt_weight(row) * extras(0, index)) * extras(1, index);
  }

  /// Whether all of a row but its features is within range.
  [[nodiscard]] GPRELM_ANYWHERE bool admits(Index row, int bits) const {
    bool fits = sqrt_weight(row) * sqrt_weight_gain >= least_sqrt_weight;
    for (Index input = 0; input < inputs.rows; ++input) {
      fits &= std::abs(inputs(input, row)) <= largest_float32_input;
    }
    for (Index index = 0; index < extras.cols; ++index) {
      fits &= std::abs(extra(index, row)) <= Digits::beside(bits).largest;
    }
    return fits;
  }

  GPRELM_ANYWHERE void set_fate(Index row, bool fits) const {
    const Fate otherwise = sqrt_weight(row) == 0 ? Fate::weightless : Fate::left_out;
    fates[row] = fits ? Fate::rounded : otherwise;
  }

  /// Calls put(position, value) for each digit of an admitted row.
  template <class Put>
  GPRELM_ANYWHERE void put_digits(Index row, int bits, const Put& put) const {
    const Digits digits = Digits::beside(bits);
    for (Index index = 0; index < extras.cols; ++index) {
      double rest = extra(index, row);
      for (int place = 0; place < digits.count; ++place) {
        put(layer.nodes + place * extras.cols + index, digits.take(rest));
      }
    }
  }
};

/// The argument of `Backend::score_candidates`: out(c, s) is the sum over the rows of candidate c's
/// output times sides(s, row).
struct CandidateScoring {
  /// So many rows in turn are summed in float32, by `fma`, and those sums in float64.
  static constexpr Index run = 128;

  Float32Layer candidates;
  MatrixOf<const float> inputs{};  ///< A row to a column.
  MatrixOf<const float> sides{};
  Matrix out{};
};

}  // namespace gprelm::detail
