// The steps of box and local nodes.
#pragma once

#include <cmath>

#include "backend/elements.hpp"
#include "backend/steps/effects.hpp"

namespace gprelm::detail {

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

}  // namespace gprelm::detail
