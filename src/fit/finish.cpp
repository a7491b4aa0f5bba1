#include "fit/finish.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include <numeric>
#include "fit/calibrate.hpp"
#include "fit/importance.hpp"
#include "model/model.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::detail {
namespace {

double log_marginal_likelihood(const Posterior& posterior, const RowSummary& summary) {
  const auto rows = summary.count;
  const Index outputs = std::ssize(posterior.misfit);
  if (posterior.logistic) {  // Laplace's approximation.
    const double misfit = std::accumulate(posterior.misfit.begin(), posterior.misfit.end(), 0.0);
    return -0.5 * (misfit / summary.mean_weight +
                   static_cast<double>(outputs - 1) * posterior.log_determinant);
  }
  const double values = rows * static_cast<double>(outputs);
  const double constant = rows * (1 + std::log(2 * std::numbers::pi / values));
  return -0.5 * static_cast<double>(outputs) * (posterior.cost(rows, outputs) + constant);
}

/// See `TrainingState::largest_eigenvalue`.
double largest_eigenvalue_of(Backend& backend, const Solution& solution) {
  if (solution.kernel) return solution.kernel->largest_eigenvalue;
  const GramFactor& gram_factor = solution.posterior.gram_factor;
  return largest_eigenvalue(backend, gram_factor) - gram_factor.ridge + solution.posterior.noise;
}

}  // namespace

Model finish_model(Job& job, Blueprint blueprint, RowSummary rows, Solution solution,
                   Advice advice) {
  Posterior posterior = solution.posterior.on_host(job.backend());
  GramFactor gram_factor = std::exchange(posterior.gram_factor, {});
  Calibrated calibrated = calibrate(job, blueprint, rows, solution);
  if (advice == Advice::given && calibrated.advice) job.warn(*calibrated.advice);
  posterior.misfit = std::move(calibrated.misfit);
  const double largest = largest_eigenvalue_of(job.backend(), solution);

  Info info{.jitter = solution.jitter,
            .device = job.device_name(),
            .estimated_error = std::move(calibrated.estimated_error),
            .importance = importance(job, blueprint, rows.kept.rows, solution.posterior),
            .warnings = job.warnings(),
            .lambda2 = solution.kernel ? solution.kernel->lambda2 : 0,
            .condition = clip(largest / calibrated.smallest_eigenvalue, 1, 1e300)};
  if (solution.sigma > 0) {
    info.log_marginal_likelihood = log_marginal_likelihood(posterior, rows);
  }

  Predictor predictor{.schema = std::move(blueprint.schema),
                      .impute = blueprint.impute,
                      .network = std::move(blueprint.network),
                      .sigma = solution.sigma,
                      .observations = rows.observations,
                      .posterior = std::move(posterior),
                      .calibration = std::move(calibrated.calibration),
                      .transform = blueprint.transform};
  if (solution.kernel) {
    predictor.kernel_rows = std::move(solution.kernel->rows);
    // A model does not hold on to a GPU's memory unless it predicts there.
    if (job.backend().device() == host) {
      predictor.kernel_cache->with(
          [&](auto& posteriors) { posteriors[host] = solution.posterior; });
    }
  }
  TrainingState training{std::move(blueprint.recipe), std::move(rows), std::move(gram_factor),
                         solution.stable, largest};
  return make_model(std::move(predictor), std::move(training), std::move(info));
}

}  // namespace gprelm::detail
