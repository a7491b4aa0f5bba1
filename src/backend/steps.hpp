// Operations whose work falls into independent items, written once for host and device code.
// `Backend::apply` calls a step on each of its `items()`. A table's rows are the matrices' columns.
#pragma once

#include <cmath>
#include <cstdint>
#include <variant>

#include "backend/elements.hpp"
#include "backend/outputs.hpp"

namespace gprelm::detail {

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

/// The hashes by which the entries of `Effects` are found. Model files depend on them.
namespace effect_hash {

inline constexpr Index folds = 12;

/// A row's fold follows from its inputs alone, so the copies of a row share one.
GPRELM_ANYWHERE inline Index fold(const double* inputs, Index count) {
  std::uint64_t hash = 0;
  for (Index at = 0; at < count; ++at) hash = hash_combine(hash, inputs[at]);
  return static_cast<Index>((hash_combine(hash, 0) >> 11U) % folds);
}

GPRELM_ANYWHERE inline std::uint64_t of_table(Index table) {
  return hash_combine(1, static_cast<double>(table));
}

/// `columns` are the table's, and -1 where it has fewer than `most`.
GPRELM_ANYWHERE inline std::uint64_t of_level(Index table, const double* columns, Index most,
                                              const double* inputs) {
  std::uint64_t hash = of_table(table);
  for (Index at = 0; at < most && columns[at] >= 0; ++at) {
    hash = hash_combine(hash_combine(hash, inputs[static_cast<Index>(columns[at])]), 0);
  }
  return hash;
}

GPRELM_ANYWHERE inline std::uint64_t without_fold(std::uint64_t level, Index fold) {
  return hash_combine(level, static_cast<double>(fold + 1));
}

/// The 53 bits that a double can hold.
GPRELM_ANYWHERE inline double key(std::uint64_t hash) {
  return static_cast<double>(hash_combine(hash, 0) >> 11U);
}

}  // namespace effect_hash

/// Gives each row's terms of the kind `effect` their values. See data/effects.hpp.
struct EffectStep {
  ConstMatrix inputs;  ///< The rows as the caller gave them.
  const Term* terms;
  ConstMatrix columns;
  ConstMatrix keys;
  ConstMatrix values;
  bool cross_fitted;
  Matrix out;  ///< One value for each of `terms`.

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.cols; }
  [[nodiscard]] Index item_values() const { return out.rows + 30 * columns.cols; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    const Index fold = cross_fitted ? effect_hash::fold(&inputs(0, row), inputs.rows) : 0;
    Index table = -1;
    Index entry = -1;
    for (Index at = 0; at < out.rows; ++at) {
      const Term& term = terms[at];
      if (term.kind != Term::Kind::effect) continue;
      if (term.effect_table() != table) {
        table = term.effect_table();
        entry = entry_of(table, row, fold);
      }
      out(at, row) = entry < 0 ? 0 : values(term.effect_value(), entry);
    }
  }

 private:
  [[nodiscard]] GPRELM_ANYWHERE Index find(std::uint64_t hash) const {
    const double key = effect_hash::key(hash);
    const Index at = count_up_to(keys.data, keys.rows, key) - 1;
    return at >= 0 && keys(at, 0) == key ? at : -1;
  }

  [[nodiscard]] GPRELM_ANYWHERE Index entry_of(Index table, Index row, Index fold) const {
    const std::uint64_t level =
        effect_hash::of_level(table, &columns(0, table), columns.rows, &inputs(0, row));
    Index entry = cross_fitted ? find(effect_hash::without_fold(level, fold)) : -1;
    if (entry < 0) entry = find(level);
    return entry < 0 ? find(effect_hash::of_table(table)) : entry;
  }
};

/// The features of box nodes: a box's gain at a row that lies in it, and otherwise 0.
struct BoxStep {
  /// A column for each box, and a row for each of its conditions: low < input <= high.
  ConstMatrix inputs_of_boxes;
  ConstMatrix lows;
  ConstMatrix highs;
  ConstMatrix gains;  ///< One column.
  ConstMatrix inputs;
  Matrix out;

  /// The bound of a side that is open.
  static constexpr double open = 1e300;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.size(); }

  GPRELM_ANYWHERE void operator()(Index item) const {
    out(item % out.rows, item / out.rows) = feature(item % out.rows, item / out.rows);
  }

  [[nodiscard]] GPRELM_ANYWHERE double feature(Index box, Index row) const {
    for (Index side = 0; side < lows.rows; ++side) {
      const double value = inputs(static_cast<Index>(inputs_of_boxes(side, box)), row);
      if (!(value > lows(side, box) && value <= highs(side, box))) return 0;
    }
    return gains(box, 0);
  }
};

/// The features of a `TreeGroup`.
struct TreeStep {
  /// A column for each node of every tree: its input, its threshold, and the node to which a row
  /// goes unless it is above the threshold. Other rows go to the node after that. A leaf leads to
  /// itself.
  ConstMatrix nodes;
  ConstMatrix values;  ///< A column for each node: what it adds to the features, if it is a leaf.
  /// A column for each tree: its first node, and its depth. The forests have equally many trees, a
  /// multiple of `together`, and follow one another.
  ConstMatrix trees;
  Index forests;
  Index fold_input;  ///< The input that has a row's fold, or -1 for a new row.
  double limit;      ///< On a sum's magnitude.
  double gain;
  ConstMatrix inputs;
  Matrix out;

  /// Each step down a tree waits for the one before, so this many trees are walked side by side.
  static constexpr Index together = 8;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.cols; }
  [[nodiscard]] Index item_values() const { return trees.cols; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    const double fold = inputs(fold_input, row);
    const bool own = fold >= 0 && fold < effect_hash::folds;
    const Index count = own ? trees.cols / forests : trees.cols;
    const Index first = own ? static_cast<Index>(fold) % forests * count : 0;
    for (Index at = 0; at < out.rows; ++at) out(at, row) = 0;
    for (Index tree = first; tree < first + count; tree += together) add_trees(tree, row);
    for (Index at = 0; at < out.rows; ++at) {
      out(at, row) =
          gain * clip(out(at, row) / static_cast<double>(own ? 1 : forests), -limit, limit);
    }
  }

 private:
  GPRELM_ANYWHERE void add_trees(Index first, Index row) const {
    const double* x = &inputs(0, row);
    Index at[together];  // NOLINT(*-arrays): device code cannot call std::array's members.
    double depth = 0;
    for (Index tree = 0; tree < together; ++tree) {
      at[tree] = static_cast<Index>(trees(0, first + tree));
      depth = trees(1, first + tree) > depth ? trees(1, first + tree) : depth;
    }
    for (auto left = static_cast<Index>(depth); left > 0; --left) {
      for (Index& node : at) {
        const double* own = nodes.data + 3 * node;
        node =
            static_cast<Index>(own[2]) + static_cast<Index>(x[static_cast<Index>(own[0])] > own[1]);
      }
    }
    for (Index feature = 0; feature < out.rows; ++feature) {
      double sum = 0;
      for (const Index leaf : at) sum += values(feature, leaf);
      out(feature, row) += sum;
    }
  }
};

/// The space in which local nodes measure distance. Each of its axes is a rising, piecewise linear
/// function of one input, and is flat beyond its first and last knots.
struct Warp {
  ConstMatrix inputs_of_axes;  ///< One column.
  ConstMatrix knots;           ///< A column for each axis.
  ConstMatrix heights;         ///< The axis's value at each knot.

  [[nodiscard]] GPRELM_ANYWHERE Index input(Index axis) const {
    return static_cast<Index>(inputs_of_axes(axis, 0));
  }

  /// Also sets `slope` to the derivative.
  GPRELM_ANYWHERE double operator()(Index axis, double value, double& slope) const {
    const Index next = count_up_to(&knots(0, axis), knots.rows, value);
    slope = 0;
    if (next == 0) return heights(0, axis);
    if (next < knots.rows) {
      slope = (heights(next, axis) - heights(next - 1, axis)) /
              (knots(next, axis) - knots(next - 1, axis));
    }
    return heights(next - 1, axis) + slope * (value - knots(next - 1, axis));
  }
};

/// Takes rows to their points in that space.
struct WarpStep {
  Warp warp;
  ConstMatrix inputs;
  Matrix points;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return points.cols; }
  [[nodiscard]] Index item_values() const { return 8 * points.rows; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    double slope = 0;
    for (Index axis = 0; axis < points.rows; ++axis) {
      points(axis, row) = warp(axis, inputs(warp.input(axis), row), slope);
    }
  }
};

/// The chain rule for local nodes: from derivatives with respect to their kernel values, which it
/// destroys, to those with respect to the inputs, which it adds to `out`.
struct LocalSlopeStep {
  Warp warp;
  Kernel kernel;
  ConstMatrix centres;  ///< A point to a column.
  ConstMatrix inputs;
  ConstMatrix points;
  Matrix slopes;
  Matrix out;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.cols; }
  [[nodiscard]] Index item_values() const { return centres.size(); }

  GPRELM_ANYWHERE void operator()(Index row) const {
    for (Index node = 0; node < centres.cols; ++node) {
      double squares = kernel.softening;
      for (Index axis = 0; axis < centres.rows; ++axis) {
        const double gap = centres(axis, node) - points(axis, row);
        squares += gap * gap;
      }
      const double distance = std::sqrt(squares);
      slopes(node, row) *= kernel.gain * std::exp(-kernel.gain * distance) / distance;
    }
    for (Index axis = 0; axis < centres.rows; ++axis) {
      double pull = 0;
      for (Index node = 0; node < centres.cols; ++node) {
        pull += slopes(node, row) * (centres(axis, node) - points(axis, row));
      }
      double slope = 0;
      warp(axis, inputs(warp.input(axis), row), slope);
      out(warp.input(axis), row) += pull * slope;
    }
  }
};

/// The one curvature that stands for all the classes in a row's log loss: the mean eigenvalue of
/// its Hessian in the logits, apart from the zero. For two classes it is exact. `squares` is the
/// sum of the probabilities' squares.
GPRELM_ANYWHERE inline double shared_curvature(double squares, Index classes) {
  return clip(1 - squares, 0, 1) / static_cast<double>(classes > 1 ? classes - 1 : 1);
}

/// The log loss of some rows, and its derivatives.
struct LogLossStep {
  /// The logits, which become the weighted loss's derivatives with respect to them. Two classes
  /// have a single value z, for the logits -z / sqrt(2) and z / sqrt(2).
  Matrix logits;
  Index classes;
  /// Each row's class code times the square root of its weight, and then that root.
  ConstMatrix labels;
  Matrix losses;  ///< Each row's weighted loss is added to its entry.
  /// Unless this is empty: the square root of each row's weight times its `shared_curvature`.
  Matrix sqrt_curvatures;

  /// A row that is far from every boundary still tells where the data lie, which novelty needs.
  static constexpr double least_curvature = 0x1p-8;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return logits.cols; }
  [[nodiscard]] Index item_values() const { return 4 * classes; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    const double root = labels(1, row);
    const auto label = root > 0 ? static_cast<Index>(std::rint(labels(0, row) / root)) : 0;
    double pair[2] = {-sqrt_half * logits(0, row), sqrt_half * logits(0, row)};  // NOLINT(*-arrays)
    double* values = classes == 2 ? pair : &logits(0, row);
    // A source that changed between passes could give any code.
    const Index own = label >= 0 && label < classes ? label : 0;
    const double own_logit = values[own];
    losses(0, row) += root * root * (softmax_of(1, values, classes) - own_logit);
    double squares = 0;
    for (Index at = 0; at < classes; ++at) {
      squares += values[at] * values[at];
      values[at] = root * root * (values[at] - (at == own ? 1 : 0));
    }
    if (classes == 2) logits(0, row) = sqrt_half * (pair[1] - pair[0]);
    if (!sqrt_curvatures.empty()) sqrt_curvatures(0, row) = root * sqrt_curvature(squares, classes);
  }

  /// It has only five bits, so that devices whose logits differ by rounding errors weigh alike.
  GPRELM_ANYWHERE static double sqrt_curvature(double squares, Index classes) {
    const double floor = least_curvature * shared_curvature(0, classes);
    int exponent = 0;
    const double digits =
        std::frexp(std::sqrt(shared_curvature(squares, classes) + floor), &exponent);
    return std::ldexp(std::floor(32 * digits + 0.4817), exponent - 5);
  }
};

/// Replaces each row's logits by its probabilities or, if `spreads`, by their `probability_spread`.
struct SoftmaxStep {
  Matrix values;
  double inverse_temperature;
  bool spreads;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return values.cols; }
  [[nodiscard]] Index item_values() const { return 4 * values.rows; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    double* own = &values(0, row);
    softmax_of(inverse_temperature, own, values.rows);
    if (!spreads) return;
    const double squares = sum_of_squared(own, values.rows);
    for (Index at = 0; at < values.rows; ++at) {
      own[at] = inverse_temperature * probability_spread(own[at], squares);
    }
  }
};

/// The derivatives of one class's probability with respect to all the logits.
struct ProbabilitySlopeStep {
  ConstMatrix probabilities;
  Index output;
  double inverse_temperature;
  Matrix out;

  [[nodiscard]] GPRELM_ANYWHERE Index items() const { return out.cols; }
  [[nodiscard]] Index item_values() const { return out.rows; }

  GPRELM_ANYWHERE void operator()(Index row) const {
    for (Index at = 0; at < out.rows; ++at) {
      out(at, row) = inverse_temperature * probabilities(output, row) *
                     ((at == output ? 1 : 0) - probabilities(at, row));
    }
  }
};

struct Step {
  std::variant<EffectStep, BoxStep, TreeStep, WarpStep, LocalSlopeStep, LogLossStep, SoftmaxStep,
               ProbabilitySlopeStep>
      step;
};

}  // namespace gprelm::detail
