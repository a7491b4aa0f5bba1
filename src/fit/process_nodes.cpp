#include "fit/process_nodes.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <utility>
#include <vector>

#include "backend/cpu.hpp"
#include "base/random.hpp"
#include "fit/kept_rows.hpp"
#include "layers/process/tuning.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

/// `most`, or less if a fit of so many beside `others` has no room.
Index nodes_with_room(Job& job, const Network& network, Index others, Index most) {
  const auto fits = [&] {
    return job.has_room(
        primal_values(others + most, std::ssize(network.inputs), network.outputs()));
  };
  while (most > 1 && !fits()) most = most * 3 / 4;
  return most;
}

ConstArray points_of_rows(const Network& network, const KernelGroup::Prior& prior,
                          const Sample& rows, Index most) {
  const Sample distinct = with_distinct_inputs(rows, most);
  return prior.points_of(
      distinct.encoded(cpu::serial(), network.inputs, {}, network.effects).x.view());
}

/// The jitter is just clear of the factorisation's rounding errors.
std::shared_ptr<const NodeGroup> nodes_at(const KernelGroup::Prior& prior,
                                          const ConstArray& points) {
  return std::make_shared<KernelGroup>(cpu::serial(), prior, points,
                                       DBL_EPSILON * static_cast<double>(points.cols + 256));
}

/// The first fit's centres, and then made-up points where later rows are likely to be. Half of
/// those lie about the lines between centres, as correlated inputs would, and half fill the
/// centres' box.
ConstArray standing_points(const KernelGroup::Prior& prior) {
  const ConstArray& first = prior.first_centres;
  HostMatrix points = host_copy(first);
  append_columns({first.rows, prior.standing_nodes - first.cols}, points);
  // The range of a few rows understates that of their kind.
  const double margin = 0.05 + 2 / static_cast<double>(first.cols);
  std::vector<Moments> axes(static_cast<std::size_t>(first.rows));
  for (Index axis = 0; axis < first.rows; ++axis) {
    axes[axis] = summarise(points.table(), {}, axis, 0, first.cols, 1);
  }
  Random random(0, Random::Purpose::centres);
  for (Index at = first.cols; at < points.cols; ++at) {
    const Index from = random.below(first.cols);
    const Index to = random.below(first.cols);
    const double along = random.uniform();
    for (Index axis = 0; axis < first.rows; ++axis) {
      const double range = axes[axis].high - axes[axis].low;
      const double on_line = first(axis, from) + along * (first(axis, to) - first(axis, from));
      points(axis, at) = at % 2 == 0 ? on_line + range * random.uniform(-0.1, 0.1)
                                     : axes[axis].low + range * random.uniform(-margin, 1 + margin);
    }
  }
  return shared_array(std::move(points));
}

/// The jitter is large enough for every machine to find nearly the same factor.
std::shared_ptr<const NodeGroup> standing_nodes(const KernelGroup::Prior& prior) {
  return std::make_shared<KernelGroup>(cpu::serial(), prior, standing_points(prior),
                                       process_tuning.least_noise);
}

}  // namespace

std::shared_ptr<const NodeGroup> first_process_nodes(Job& job, const Network& network,
                                                     KernelGroup::Prior prior, const Sample& rows,
                                                     bool whole) {
  prior.first_centres = points_of_rows(network, prior, rows, process_tuning.most_rows);
  prior.standing_nodes =
      std::max(prior.first_centres.cols,
               nodes_with_room(job, network, network.nodes(), process_tuning.standing_nodes));
  return whole ? nodes_at(prior, prior.first_centres) : standing_nodes(prior);
}

Network with_nodes_on(Job& job, const Network& network, const Sample& rows, std::uint64_t seed) {
  // In the order of their keys, the nodes do not depend on how the rows arrived.
  const std::vector<double> keys = keys_of(rows, seed);
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index row) { return keys[row]; });
  const KernelGroup& group = *kernel_group(network);
  const Index most = nodes_with_room(job, network, network.nodes() - group.size(),
                                     std::min(rows.size(), process_tuning.most_rows));
  return with_kernel_group(
      network,
      nodes_at(group.prior(), points_of_rows(network, group.prior(), rows.take(order), most)));
}

Network with_standing_nodes(const Network& network) {
  return with_kernel_group(network, standing_nodes(kernel_group(network)->prior()));
}

}  // namespace gprelm::detail
