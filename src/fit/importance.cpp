#include "fit/importance.hpp"

#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {

std::vector<double> importance(Job& job, const Blueprint& blueprint, const Sample& kept,
                               const Posterior& posterior) {
  constexpr Index paths = 1024;
  const Network& network = blueprint.network;
  const Sample rows = kept.first(paths).encoded(job.cpu(), network.inputs, network.targets);
  const Index inputs = rows.x.rows;

  // One random point on each path. Classes follow the difference between the ends' own outputs;
  // several targets take turns.
  Random random(blueprint.recipe.seed, Random::Purpose::importance);
  HostMatrix points(inputs, paths);
  HostMatrix steps(inputs, paths);
  HostMatrix mix(network.outputs(), paths);
  for (Index path = 0; path < paths; ++path) {
    const Index from = path % rows.size();
    const Index to = random.below(rows.size());
    const double along = random.uniform();
    for (Index input = 0; input < inputs; ++input) {
      steps(input, path) = rows.x(input, to) - rows.x(input, from);
      points(input, path) = rows.x(input, from) + along * steps(input, path);
    }
    for (Index output = 0; output < mix.rows; ++output) {
      mix(output, path) = blueprint.schema.classifies()
                              ? rows.y(output, to) - rows.y(output, from)
                              : static_cast<double>(output == path % mix.rows);
    }
  }
  const HostMatrix slopes =
      gradients(job, network.encoded(), posterior, points.table(), mix.table());

  std::vector<double> fractions(blueprint.schema.inputs.size());
  for (Index path = 0; path < paths; ++path) {
    std::vector<double> change(fractions.size());
    for (Index input = 0; input < inputs; ++input) {
      change[network.inputs[input].column] += slopes(input, path) * steps(input, path);
    }
    for (std::size_t col = 0; col < fractions.size(); ++col)
      fractions[col] += std::abs(change[col]);
  }
  const double total = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  for (double& fraction : fractions) fraction = total > 0 ? fraction / total : 0;
  return fractions;
}

}  // namespace gprelm::detail
