#include "posterior/cross_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "posterior/evaluate.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {

CrossFit cross_fit(Job& job, const Network& network, const Sample& rows,
                   std::span<const Index> folds, Index count) {
  // The candidates are a factor of 4 apart, from the trace down to the plain route's bound.
  constexpr Index candidates = 1 - lowest_plain_exponent / 2;
  const auto noise_at = [&](Index candidate) {
    return std::ldexp(rows.total_weight() * network.row_trace(), static_cast<int>(-2 * candidate));
  };
  Backend& backend = job.backend();
  const Index outputs = network.outputs();
  require_primal_room(job, network);
  HostMatrix means(candidates * outputs, rows.size());
  std::vector<double> losses(candidates);
  for (Index fold = 0; fold < count; ++fold) {
    std::array<std::vector<Index>, 2> sides;
    for (Index row = 0; row < rows.size(); ++row) sides[folds[row] == fold ? 1 : 0].push_back(row);
    const Sample fitted = rows.take(sides[0]);
    const Sample held = rows.take(sides[1]);
    WholeTable source(fitted.rows());
    const PlainSystem system(job, network, source, fitted.size());
    const Array coefficients = make_array(backend, network.width(), means.rows);
    for (Index candidate = 0; candidate < candidates; ++candidate) {
      report_progress("solving", 0, 1);
      copy(backend, system.solve(noise_at(candidate)).coefficients,
           coefficients.col_range(candidate * outputs, outputs));
    }
    const Evaluation all =
        evaluate(job, network, {.coefficients = coefficients}, held.x.table(), Wanted::mean);
    for (Index row = 0; row < held.size(); ++row) {
      for (Index at = 0; at < means.rows; ++at) {
        means(at, sides[1][row]) = all.mean(at, row);
        losses[at / outputs] +=
            held.weights[row] * std::pow(held.y(at % outputs, row) - all.mean(at, row), 2);
      }
    }
  }
  // A smaller noise must gain more than rounding errors could, so that devices choose alike.
  const double enough = (1 + 1e-3) * std::ranges::min(losses);
  const Index best =
      std::ranges::find_if(losses, [&](double loss) { return loss <= enough; }) - losses.begin();
  return {noise_at(best), download(job.cpu(), means.view().row_range(best * outputs, outputs))};
}

}  // namespace gprelm::detail
