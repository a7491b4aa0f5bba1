#include "fit/importance.hpp"

#include <cmath>
#include <numeric>

#include <algorithm>
#include <set>
#include <span>
#include "base/random.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {

namespace {

/// Points are evaluated so many values at a time, so that a wide table's take little memory.
constexpr Index most_part_values = Index{1} << 19;

/// Which sum of the means a path follows. Classes follow the difference between the ends' own
/// outputs, and several targets take turns.
double mix_of(const Schema& schema, const HostMatrix& outputs, Index output, Index path, Index from,
              Index to) {
  return schema.classifies() ? outputs(output, to) - outputs(output, from)
                             : static_cast<double>(output == path % outputs.rows);
}

/// Each column's summed change, by the gradient at one random point on each straight path.
std::vector<double> changes_by_gradient(Job& job, const Blueprint& blueprint, const Sample& kept,
                                        const Posterior& posterior) {
  constexpr Index paths = 1024;
  const Network& network = blueprint.network;
  const Sample rows = kept.first(paths).encoded(job.cpu(), network.inputs, network.targets);
  const Index inputs = rows.x.rows;
  const Index part = std::max<Index>(1, most_part_values / inputs);

  Random random(blueprint.recipe.seed, Random::Purpose::importance);
  std::vector<double> fractions(blueprint.schema.inputs.size());
  for (Index first = 0; first < paths; first += part) {
    const Index count = std::min(part, paths - first);
    HostMatrix points(inputs, count);
    HostMatrix steps(inputs, count);
    HostMatrix mix(network.outputs(), count);
    for (Index at = 0; at < count; ++at) {
      const Index from = (first + at) % rows.size();
      const Index to = random.below(rows.size());
      const double along = random.uniform();
      for (Index input = 0; input < inputs; ++input) {
        steps(input, at) = rows.x(input, to) - rows.x(input, from);
        points(input, at) = rows.x(input, from) + along * steps(input, at);
      }
      for (Index output = 0; output < mix.rows; ++output) {
        mix(output, at) = mix_of(blueprint.schema, rows.y, output, first + at, from, to);
      }
    }
    const HostMatrix slopes =
        gradients(job, network.encoded(), posterior, points.table(), mix.table());
    for (Index at = 0; at < count; ++at) {
      std::vector<double> change(fractions.size());
      for (Index input = 0; input < inputs; ++input) {
        change[network.inputs[input].column] += slopes(input, at) * steps(input, at);
      }
      for (std::size_t col = 0; col < fractions.size(); ++col)
        fractions[col] += std::abs(change[col]);
    }
  }
  return fractions;
}

/// The same where the mean has steps, which no gradient shows. A path changes one column at a time,
/// in a random order.
std::vector<double> changes_by_steps(Job& job, const Blueprint& blueprint, const Sample& kept,
                                     const Posterior& posterior) {
  constexpr Index most_points = 4096;
  constexpr Index fewest_paths = 16;
  const Network& network = blueprint.network;
  std::set<Index> used;
  for (const Term& term : network.inputs) {
    for (const Index column : columns_of(term, network.effects)) used.insert(column);
  }
  std::vector<Index> order(used.begin(), used.end());
  const Index length = std::ssize(order) + 1;
  const Index paths = std::clamp<Index>(most_points / length, fewest_paths, 512);
  const Sample rows = kept.first(1024);
  const HostMatrix outputs = rows.encoded(job.cpu(), {}, network.targets).y;

  Random random(blueprint.recipe.seed, Random::Purpose::importance);
  struct Move {
    Index path;
    Index from;
    Index to;
    Index column;  ///< -1 at the start of a path.
  };
  std::vector<Move> moves;
  for (Index path = 0; path < paths; ++path) {
    const Index to = random.below(rows.size());
    moves.push_back({path, path % rows.size(), to, -1});
    for (Index at = 0; at < std::ssize(order); ++at) {
      std::swap(order[at], order[at + random.below(std::ssize(order) - at)]);
      // In a sparse table nearly every move would change nothing.
      if (rows.x(order[at], to) != rows.x(order[at], path % rows.size()))
        moves.push_back({path, path % rows.size(), to, order[at]});
    }
  }

  std::vector<double> changes(blueprint.schema.inputs.size());
  std::vector<double> point;
  double last = 0;
  const Index part = std::max<Index>(1, 4 * most_part_values / (network.columns + outputs.rows));
  for (Index first = 0; first < std::ssize(moves); first += part) {
    const auto some = std::span(moves).subspan(first, std::min(part, std::ssize(moves) - first));
    HostMatrix points(network.columns, std::ssize(some));
    for (Index at = 0; const Move& move : some) {
      if (move.column < 0) {
        const auto start = column_of(rows.x, move.from);
        point.assign(start.begin(), start.end());
      } else {
        point[move.column] = rows.x(move.column, move.to);
      }
      std::ranges::copy(point, &points(0, at++));
    }
    const Evaluation means =
        evaluate(job, network.for_new_rows(), posterior, points.table(), Wanted::mean);
    for (Index at = 0; const Move& move : some) {
      double value = 0;
      for (Index output = 0; output < outputs.rows; ++output) {
        value += means.mean(output, at) *
                 mix_of(blueprint.schema, outputs, output, move.path, move.from, move.to);
      }
      if (move.column >= 0) changes[move.column] += std::abs(value - last);
      last = value;
      ++at;
    }
  }
  return changes;
}

}  // namespace

std::vector<double> importance(Job& job, const Blueprint& blueprint, const Sample& kept,
                               const Posterior& posterior) {
  const Network& network = blueprint.network;
  const bool smooth = network.effects.empty() && network.last().size(NodeKind::box) <= 1;
  std::vector<double> fractions =
      (smooth ? changes_by_gradient : changes_by_steps)(job, blueprint, kept, posterior);
  const double total = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  for (double& fraction : fractions) fraction = total > 0 ? fraction / total : 0;
  return fractions;
}

}  // namespace gprelm::detail
