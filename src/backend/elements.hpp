// What every back end does with single values, written once for host and device code.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <span>
#include "backend/matrix.hpp"

namespace gprelm::detail {

GPRELM_ANYWHERE inline double element(const View& view, Index row, Index col) {
  const Index at = row * view.row_stride + col * view.col_stride;
  return view.type == View::Type::float32 ? static_cast<const float*>(view.data)[at]
                                          : static_cast<const double*>(view.data)[at];
}

/// Passes NaN through.
GPRELM_ANYWHERE inline double clip(double value, double low, double high) {
  const double raised = value < low ? low : value;
  return raised > high ? high : raised;
}

/// How many of `count` rising values are at most `value`.
GPRELM_ANYWHERE inline Index count_up_to(const double* rising, Index count, double value) {
  Index low = 0;
  while (count > 0) {
    const Index half = count / 2;
    const bool beyond = rising[low + half] <= value;
    low = beyond ? low + half + 1 : low;
    count = beyond ? count - half - 1 : half;
  }
  return low;
}

/// Squares of values up to this, and their sums over any number of rows, stay finite.
inline constexpr double largest_value = 1e100;

/// The values that a column may hold.
struct Rule {
  double low = -largest_value;
  double high = largest_value;
  bool whole = false;
  bool may_be_missing = false;

  [[nodiscard]] GPRELM_ANYWHERE bool allows(double value) const {
    if (value >= low && value <= high) return !whole || value == std::floor(value);
    return may_be_missing && std::isnan(value);
  }
};

/// How one of the model's inputs or outputs comes from a column of the caller's table.
struct Term {
  enum class Kind {
    number,    ///< (value - offset) * gain; `fill` stands in for NaN.
    squashed,  ///< The same, with the tails drawn in so that outliers do not take over the layer.
    missing,   ///< 1 where the value is NaN, else 0.
    category,  ///< 1 where the value equals `offset`, else 0; `fill` for NaN or an unknown code.
    sqrt,      ///< The square root, for row weights.
    effect,    ///< Looked up by the row's categories, in a later step. See data/effects.hpp.
    cycle,     ///< `peak` * sin((value - offset) * gain), and 0 for NaN. See data/dates.hpp.
  };

  Kind kind = Kind::number;
  Index column = 0;
  double offset = 0;
  double gain = 1;
  double fill = 0;

  static constexpr double knee = 3;
  static constexpr double reach = 8;
  static constexpr double peak = 1.4142135623730951;  ///< It gives a cycle the variance 1.

  GPRELM_ANYWHERE double operator()(double value) const {
    if (kind == Kind::category) return value == offset ? 1 : (value >= 0 ? 0 : fill);
    if (kind == Kind::effect) return 0;
    if (kind == Kind::missing) return std::isnan(value) ? 1 : 0;
    if (kind == Kind::sqrt) return std::sqrt(value);
    if (kind == Kind::cycle) return std::isnan(value) ? 0 : peak * std::sin(angle(value));
    const double z = ((std::isnan(value) ? fill : value) - offset) * gain;
    return kind == Kind::number ? clip(z, -largest_value, largest_value)
                                : clip(knee * std::asinh(z / knee), -reach, reach);
  }

  [[nodiscard]] GPRELM_ANYWHERE double angle(double value) const {
    return clip((value - offset) * gain, -largest_value, largest_value);
  }

  /// An effect keeps the number of its table in `offset`, and that of its value in `fill`.
  [[nodiscard]] GPRELM_ANYWHERE Index effect_table() const { return static_cast<Index>(offset); }
  [[nodiscard]] GPRELM_ANYWHERE Index effect_value() const { return static_cast<Index>(fill); }

  /// The derivative with respect to an input's value.
  [[nodiscard]] GPRELM_ANYWHERE double slope(double value) const {
    if (std::isnan(value)) return 0;
    if (kind == Kind::cycle) return peak * gain * std::cos(angle(value));
    if (kind != Kind::number && kind != Kind::squashed) return 0;
    if (kind == Kind::number) return gain;
    const double squashed = (*this)(value);
    return std::abs(squashed) < reach ? gain / std::cosh(squashed / knee) : 0;
  }
};

/// Folds a value into a hash. Equal numbers hash alike, and so do all NaN.
GPRELM_ANYWHERE inline std::uint64_t hash_combine(std::uint64_t hash, double value) {
  std::uint64_t bits = 1;
  value += 0.0;  // -0 becomes 0.
  if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof bits);
  hash = (hash ^ bits ^ (bits >> 32U)) * 0x9e3779b97f4a7c15ULL + 1;
  return hash ^ (hash >> 29U);
}

/// A row, its weight, and a uniformly spread key that depends on its values but for its weight.
struct KeyedRow {
  std::uint64_t key;
  Index row;
  double weight;
};

GPRELM_ANYWHERE inline KeyedRow keyed_row(const Rows& rows, Index row, std::uint64_t seed) {
  std::uint64_t key = hash_combine(seed, 0);
  for (Index col = 0; col < rows.x.cols; ++col) key = hash_combine(key, element(rows.x, row, col));
  for (Index col = 0; col < rows.y.cols; ++col) key = hash_combine(key, element(rows.y, row, col));
  // A sample has NaN for a row that came without a group or a time.
  if (rows.groups.data != nullptr && !std::isnan(element(rows.groups, row, 0)))
    key = hash_combine(key, element(rows.groups, row, 0));
  if (rows.times.data != nullptr && !std::isnan(element(rows.times, row, 0)))
    key = hash_combine(key, element(rows.times, row, 0));
  return {hash_combine(key, 0), row,
          rows.weights.data == nullptr ? 1 : element(rows.weights, row, 0)};
}

/// Tells a row from any other, but for a chance of 2^-64 or so. It is several times as quick as
/// `keyed_row`, because no value waits for the one before.
GPRELM_ANYWHERE inline std::uint64_t row_checksum(const Rows& rows, Index row) {
  std::uint64_t sum = 0;
  std::uint64_t salt = 0;
  const auto add = [&](double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    salt += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 32U) ^ salt) * 0xbf58476d1ce4e5b9ULL;
    sum += bits ^ (bits >> 29U);
  };
  for (Index col = 0; col < rows.x.cols; ++col) add(element(rows.x, row, col));
  for (Index col = 0; col < rows.y.cols; ++col) add(element(rows.y, row, col));
  add(rows.weights.data == nullptr ? 1 : element(rows.weights, row, 0));
  if (rows.groups.data != nullptr) add(element(rows.groups, row, 0));
  if (rows.times.data != nullptr) add(element(rows.times, row, 0));
  // Without this last mixing, rows could swap values unseen.
  return hash_combine(hash_combine(sum, 0), 0);
}

/// A column's summary. It has no initialisers so that it can live in a GPU's shared memory;
/// `Moments{}` is the summary of no values.
struct Moments {
  double count;
  double mean;
  double squared_deviations;  ///< The sum of squared deviations from the mean.
  double low;
  double high;

  GPRELM_ANYWHERE void merge(const Moments& other) {
    if (other.count == 0) return;
    if (count == 0) {
      *this = other;
      return;
    }
    const double step = other.mean - mean;
    const double fraction = other.count / (count + other.count);
    squared_deviations += other.squared_deviations + step * step * count * fraction;
    mean += step * fraction;
    count += other.count;
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
};

/// Summarises rows first, first + step, ... before `last`, without NaN and rows of weight 0.
GPRELM_ANYWHERE inline Moments summarise(const View& view, const View& weights, Index col,
                                         Index first, Index last, Index step) {
  // Sums are taken about the first value, so that a large mean does not swamp the spread.
  Index count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
  double low = DBL_MAX;
  double high = -DBL_MAX;
  for (Index row = first; row < last; row += step) {
    const double value = element(view, row, col);
    if (std::isnan(value) || (weights.data != nullptr && element(weights, row, 0) == 0)) continue;
    if (count++ == 0) origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  if (count == 0) return {};
  const auto n = static_cast<double>(count);
  return {n, origin + sum / n, clip(squares - sum * (sum / n), 0, DBL_MAX), low, high};
}

/// The same of a list in host memory.
inline Moments moments_of(std::span<const double> values) {
  const Index count = std::ssize(values);
  return summarise(View::row_major(values.data(), count, 1), {}, 0, 0, count, 1);
}

/// Pre-activations are clipped to this, so that squares of sigmoids do not underflow.
inline constexpr double largest_activation = 300;

GPRELM_ANYWHERE inline double sigmoid_of(double z) {
  return 1 / (1 + std::exp(-clip(z, -largest_activation, largest_activation)));
}

inline constexpr double sqrt_half = 0.70710678118654752440;

/// The factor that takes a centred row of `nodes` hidden outputs to norm 1 / sqrt(2) (Eq. 29, 46).
/// It is 0 where the spread is no more than rounding error: such a row has Z = 0.
GPRELM_ANYWHERE inline double correlation_gain(double squares, double mean, Index nodes) {
  const double noise = 64 * DBL_EPSILON * mean;
  return squares > static_cast<double>(nodes) * noise * noise ? sqrt_half / std::sqrt(squares) : 0;
}

/// One node's part in `Backend::pull_back`: `centred` is its coefficient less their mean, `dot`
/// the coefficients' product with the features, and `mean` and `gain` are the row's.
GPRELM_ANYWHERE inline double node_slope(double centred, double dot, double phi, double mean,
                                         double gain) {
  if (gain == 0) return 0;
  const double h = mean + phi / gain;
  return (centred - 2 * phi * dot) * gain * h * (1 - h);
}

/// A kernel between two points, from their product and their squared norms.
struct Kernel {
  /// Above 0 for (gain * (product + 1))^degree, and 0 for a function of the distance. Without
  /// `matern_terms`, that is exp(-gain * squared distance).
  Index degree = 0;
  double gain = 1;
  /// The power's base is clipped to this. An exponential is 0 below exp(-limit); at most 700.
  double limit = 700;
  /// From 1 to 3 for Matern's kernels of smoothness 1/2, 3/2 and 5/2: with t = gain * distance,
  /// exp(-t) times so many terms of 1 + t + t^2 / 3.
  Index matern_terms = 0;
  /// Added to a Matern kernel's squared distance. It rounds off the cusp that a single term has at
  /// a centre, where the root would magnify rounding errors and have no derivative.
  double softening = 0;

  /// The gradient with respect to a point is `derivative_gain` times this kernel, times the other
  /// point less this one (for a power, times the other point). Neither a single Matern term nor
  /// degree 1 has such a kernel.
  [[nodiscard]] GPRELM_ANYWHERE Kernel derivative() const {
    return {degree > 0 ? degree - 1 : 0, gain, limit, matern_terms > 0 ? matern_terms - 1 : 0};
  }
  [[nodiscard]] GPRELM_ANYWHERE double derivative_gain() const {
    if (degree > 0) return gain * static_cast<double>(degree);
    return matern_terms == 0 ? 2 * gain : gain * gain / (matern_terms == 3 ? 3 : 1);
  }

  GPRELM_ANYWHERE double operator()(double product, double both_squares) const {
    if (degree == 0) {
      const double squares = clip(both_squares - 2 * product, 0, DBL_MAX);
      const double t = gain * (matern_terms > 0 ? std::sqrt(squares + softening) : squares);
      if (t > limit) return 0;
      return std::exp(-t) * (matern_terms < 2 ? 1 : 1 + t * (matern_terms == 3 ? 1 + t / 3 : 1));
    }
    double base = clip(gain * (product + 1), 0, limit);
    double power = 1;
    for (Index left = degree; left > 0; left /= 2, base *= base) power *= left % 2 == 1 ? base : 1;
    return power;
  }
};

}  // namespace gprelm::detail
