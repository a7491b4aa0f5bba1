#include "fit/likelihood.hpp"

#include <utility>

#include "data/whole_table.hpp"
#include "fit/precision.hpp"
#include "fit/route.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/laplace.hpp"
#include "posterior/target_noise.hpp"

namespace gprelm::detail {

FitOptions with_chosen_sigma(FitOptions options, const ChosenLayer& chosen) {
  if (!options.sigma) options.sigma = chosen.sigma;
  return options;
}

Solution solve_layer(Job& job, const ChosenLayer& chosen, Source& source, const Survey& survey,
                     const FitOptions& options, const Sample& left_out) {
  const Network& network = chosen.blueprint.network;
  const FitOptions settings = with_chosen_sigma(options, chosen);
  if (chosen.logistic()) {
    // A sample that has every row spares the source its many passes, and takes each repeat only
    // once.
    const Sample& sample = survey.largest_sample();
    if (sample.total_count() == survey.weights.count) {
      WholeTable whole(sample.rows());
      const Moments weights = moments_of(sample.weights);
      SourceLogLoss rows(job, network, whole,
                         {sample.size(), weights, prefers_fast(options), "fitting"});
      return solve_logistic(job, rows, chosen, settings);
    }
    SourceLogLoss rows(job, network, source,
                       {survey.all_rows, survey.weights, prefers_fast(options), "fitting"});
    return solve_logistic(job, rows, chosen, settings);
  }
  return with_target_sigmas(
      job, chosen.blueprint.recipe, problem_of(survey, network, settings, {}),
      solve(job, network, source, survey, settings, chosen.exponent, left_out));
}

Solution with_target_sigmas(Job& job, const Recipe& recipe, const Problem& problem,
                            Solution solution) {
  if (!recipe.sigma_for_each_target) return solution;
  solution.posterior =
      with_target_noises(job, std::move(solution.posterior), problem.observations, problem.trace);
  if (!solution.posterior.noisier.empty()) solution.residuals.reset();
  return solution;
}

Solution solve_logistic(Job& job, LogLoss& rows, const ChosenLayer& chosen,
                        const FitOptions& options) {
  const double sigma = options.sigma.value();
  const GramFactor found = laplace_factor(job, rows, {}, sigma * sigma, chosen.mode.view());
  return logistic_solution(job, borrow(job.backend(), found), sigma);
}

Solution logistic_solution(Job& job, const GramFactor& gram_factor, double sigma) {
  const double noise = sigma * sigma;
  Posterior posterior = gram_factor.ridge == noise
                            ? back_substitute(job.backend(), gram_factor)
                            : solve_factor(job.backend(), gram_factor, noise);
  posterior.logistic = true;
  return {.posterior = std::move(posterior), .sigma = sigma};
}

}  // namespace gprelm::detail
