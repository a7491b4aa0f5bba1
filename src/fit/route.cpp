#include "fit/route.hpp"

#include <utility>

#include "features/kernel_group.hpp"
#include "fit/centres.hpp"
#include "fit/precision.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {
namespace {

PlainSystem plain_system(Job& job, const Network& network, Source& source, const Survey& survey,
                         const Rounding* rounding) {
  require_primal_room(job, network);
  if (rounding == nullptr) return {job, network, source, survey.all_rows, "fitting"};
  return {job, network, rounded_gram(job, network, *rounding, source, survey.all_rows, "fitting")};
}

}  // namespace

Solution solve(Job& job, const Network& network, const Survey& survey, const FitOptions& options,
               const Problem& problem, const Sample& left_out, const Routes& routes) {
  if (options.solver == Solver::dual) return routes.dual();
  // An automatic sigma may need the stable route after all, so trying the dual must save a lot.
  const bool dual_is_cheaper = routes.dual && options.solver == Solver::automatic &&
                               2 * survey.all_rows <= network.width() &&
                               (problem.sigma || network.width() > 1024);

  bool cut_short = false;
  if (!dual_is_cheaper || options.precision == Precision::fast) {
    const auto attempt = [&](const Rounding& rounding, int lowest) {
      Solution solution = routes.plain(&rounding, lowest);
      cut_short = solution.cut_short;
      return solution;
    };
    std::optional<Solution> fast =
        solve_fast(job, network, survey, options, problem, left_out, attempt);
    if (fast) return std::move(*fast);
  }

  // Without growth's hint the layer is a random one. That is nearly linear, and its most likely
  // sigma is seldom within the plain route's bound.
  const bool worth_trying =
      dual_is_cheaper || problem.sigma || (problem.exponent && routes.plain_may_search);
  if (worth_trying && !cut_short && problem.suits_plain()) {
    Solution solution =
        dual_is_cheaper ? routes.dual() : routes.plain(nullptr, lowest_plain_exponent);
    if (!solution.cut_short) return solution;
  }
  return routes.stable();
}

Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> exponent, const Sample& left_out) {
  const Problem problem = problem_of(survey, network, options, exponent);
  if (has_centres(network) && options.solver != Solver::dual) {
    if (options.precision == Precision::fast) warn_of_centres(job);
    if (auto solution = solve_centres(job, network, source, survey, problem)) return *solution;
  }
  NoiseSolver solver(job, problem);
  const auto plain = [&](const Rounding* rounding, int lowest) {
    return solver.solve(plain_system(job, network, source, survey, rounding), lowest);
  };
  const auto stable = [&] { return solver.solve(stable_factor(job, network, source, survey)); };
  const auto dual = [&] {
    return solver.solve(DualSystem(job, network, source, survey.all_rows, problem.trace));
  };
  return solve(job, network, survey, options, problem, left_out, {plain, stable, dual});
}

GramFactor plain_factor(Job& job, const Network& network, Source& source, const Survey& survey,
                        double ridge, const Rounding* rounding) {
  GramFactor gram_factor =
      plain_system(job, network, source, survey, rounding).solve(ridge).gram_factor;
  gram_factor.plain_trace = survey.total_weight() * network.row_trace();
  return gram_factor;
}

GramFactor stable_factor(Job& job, const Network& network, Source& source, const Survey& survey) {
  require_primal_room(job, network);
  Sample sample = survey.sample.first(whitening_rows(network.width()));
  const double fraction = sample.total_weight() / survey.total_weight();
  for (double& weight : sample.weights) weight /= fraction;
  WholeTable sample_source(sample.rows());
  const Array features = collect(job, network, sample_source, sample.size());
  return stable_factor(job, network, source, survey.all_rows,
                       features.row_range(0, network.width()), survey.weights, "fitting");
}

}  // namespace gprelm::detail
