#include "layers/mixed/proposals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "backend/cpu.hpp"

#include "backend/parallel.hpp"
#include "backend/steps.hpp"
#include "features/box_group.hpp"
#include "features/local_group.hpp"
#include "layers/mixed/tuning.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {
namespace {

/// An axis of a `Warp`: an input's standardised mid-ranks, times `stretch`.
void set_axis(std::vector<double> values, double stretch, std::span<double> knots,
              std::span<double> heights) {
  std::ranges::sort(values);
  const auto last = static_cast<double>(values.size() - 1);
  for (std::size_t knot = 0; knot < knots.size(); ++knot) {
    knots[knot] = values[std::lround(last * static_cast<double>(knot) /
                                     static_cast<double>(knots.size() - 1))];
    const auto same = std::ranges::equal_range(values, knots[knot]);
    heights[knot] =
        static_cast<double>((same.begin() - values.begin()) + (same.end() - values.begin())) / last;
  }
  const Moments ranks = moments_of(heights);
  // These ranks run from 0 to 2. A rare value must not be put far from every other row.
  const double spread = std::max(deviation(ranks), 0.2);
  for (double& height : heights) height = (height - ranks.mean) * stretch / spread;
}

/// An export holds the centres, so none may be a training row. Each is the mean of one of the
/// `chosen` points and of the nearest two that differ from it.
HostMatrix blurred(int threads, const HostMatrix& points, std::span<const Index> chosen) {
  constexpr std::size_t neighbours = 2;
  const std::vector<double> squares = squares_of(cpu::serial(), points.view());
  HostMatrix centres(points.rows, std::ssize(chosen));
  parallel_for(threads, centres.cols, [&](Index at) {
    HostMatrix products(points.cols, 1);
    const ConstMatrix own = points.view().col_range(chosen[at], 1);
    cpu::serial().gemm(1, Op::transposed, points.view(), Op::plain, own, 0, products.view());
    std::array<std::pair<double, Index>, neighbours> nearest;
    nearest.fill({HUGE_VAL, chosen[at]});
    for (Index row = 0; row < points.cols; ++row) {
      const double distance = squares[row] + squares[chosen[at]] - 2 * products(row, 0);
      // Among equals the first wins, whatever the rounding errors.
      if (distance < 1e-9 || distance > nearest.back().first - 1e-9) continue;
      nearest.back() = {distance, row};
      if (distance < nearest.front().first - 1e-9) std::swap(nearest.front(), nearest.back());
    }
    for (Index axis = 0; axis < points.rows; ++axis) {
      centres(axis, at) = (own(axis, 0) + points(axis, nearest.front().second) +
                           points(axis, nearest.back().second)) /
                          3;
    }
  });
  return centres;
}

}  // namespace

GroupMaker box_nodes(const FoundBoxes& found, const Bins& bins, Index count) {
  std::vector<const std::pair<const Box, BoxRecord>*> entries;
  std::vector<double> merits;
  for (const auto& entry : found.boxes) {
    entries.push_back(&entry);
    merits.push_back(entry.second.gain);
  }
  const std::vector<Index> order = falling_order(merits);
  HostMatrix inputs(mixing.most_box_inputs, count);
  HostMatrix lows(inputs.rows, count, -BoxStep::open);
  HostMatrix highs(inputs.rows, count, BoxStep::open);
  HostMatrix gains(count, 1);
  double variance = 0;
  for (Index node = 0; node < count; ++node) {
    const auto& [box, record] = *entries[order[node]];
    for (Index side = 0; const BinRange& range : box) {
      const std::vector<double>& cuts = bins.cuts[range.input];
      inputs(side, node) = static_cast<double>(range.input);
      if (range.first > 0) lows(side, node) = cuts[range.first - 1];
      if (range.last < std::ssize(cuts)) highs(side, node) = cuts[range.last];
      ++side;
    }
    const double squares = sum_of_squared(record.step.data(), std::ssize(record.step));
    gains(node, 0) = std::pow(squares + 1e-12, mixing.box_gain_power / 2);
    variance += gains(node, 0) * gains(node, 0) * record.fraction * (1 - record.fraction);
  }
  const BoxGroup::Boxes boxes{shared_array(std::move(inputs)),
                              shared_array(std::move(lows)),
                              shared_array(std::move(highs)),
                              {}};
  return [boxes, gains, variance](double gain) {
    HostMatrix own = gains;
    for (double& each : own.values)
      each = clip(each * gain / std::sqrt(variance), least_node_gain, most_node_gain);
    return std::make_shared<BoxGroup>(
        BoxGroup::Boxes{boxes.inputs, boxes.lows, boxes.highs, shared_array(std::move(own))});
  };
}

GroupMaker constant_node() {
  return [](double gain) {
    const auto one = [](double value) { return shared_array({1, 1, value}); };
    return std::make_shared<BoxGroup>(
        BoxGroup::Boxes{one(0), one(-BoxStep::open), one(BoxStep::open), one(gain)});
  };
}

GroupMaker local_nodes(int threads, const Sample& rows, const std::vector<double>& gains,
                       std::vector<double> errors, Index count, std::uint64_t seed) {
  std::vector<Index> chosen = falling_order(gains);
  std::erase_if(chosen, [&](Index input) { return gains[input] == 0; });
  chosen.resize(std::min<std::size_t>(chosen.size(), mixing.most_axes));
  double total = 0;
  for (const Index input : chosen) total += gains[input];

  const Index axes = std::ssize(chosen);
  HostMatrix inputs(axes, 1);
  HostMatrix knots(mixing.knots, axes);
  HostMatrix heights(mixing.knots, axes);
  for (Index axis = 0; axis < axes; ++axis) {
    inputs(axis, 0) = static_cast<double>(chosen[axis]);
    std::vector<double> values(static_cast<std::size_t>(std::min<Index>(rows.size(), 4096)));
    for (Index row = 0; row < std::ssize(values); ++row) values[row] = rows.x(chosen[axis], row);
    set_axis(std::move(values), std::sqrt(gains[chosen[axis]] / total) / mixing.local_length,
             std::span(&knots(0, axis), knots.rows), std::span(&heights(0, axis), knots.rows));
  }

  // Weighted sampling without replacement: the rows with the largest keys.
  Random random(seed, Random::Purpose::centres);
  for (double& error : errors) error = std::sqrt(error);
  const double floor =
      0.25 * std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(rows.size()) +
      1e-12;
  for (double& error : errors) error = std::log(random.uniform()) / (error + floor);
  std::vector<Index> centre_rows = falling_order(errors);
  centre_rows.resize(static_cast<std::size_t>(count));
  HostMatrix points(axes, rows.size());
  cpu::serial().apply(
      {WarpStep{{inputs.view(), knots.view(), heights.view()}, rows.x.view(), points.view()}});
  const LocalGroup::Geometry geometry{
      shared_array(std::move(inputs)), shared_array(std::move(knots)),
      shared_array(std::move(heights)), shared_array(blurred(threads, points, centre_rows))};
  return [geometry](double gain) { return std::make_shared<LocalGroup>(geometry, gain); };
}

}  // namespace gprelm::detail
