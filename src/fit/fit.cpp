// A fit: survey the rows, choose the layer, solve on all the rows, calibrate.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "fit/calibrate.hpp"
#include "fit/importance.hpp"
#include "fit/random_layer.hpp"
#include "fit/settings.hpp"
#include "fit/solve.hpp"
#include "fit/survey.hpp"
#include "gprelm/gprelm.hpp"
#include "grow/grow.hpp"
#include "model/data.hpp"

namespace gprelm {
namespace detail {
namespace {

double rough_flops(const Survey& surveyed, const FitOptions& options) {
  const auto rows = static_cast<double>(surveyed.all_rows);
  const auto sample = static_cast<double>(surveyed.sample.size());
  const auto nodes = static_cast<double>(
      options.hidden.value_or(std::min(most_grown_nodes, 2 * surveyed.sample.size())));
  if (options.solver == Solver::dual) return rows * rows * (rows / 3 + 2 * nodes);
  const double passes = rows + (options.layer == Layer::grown ? 2 * sample : 0);
  return passes * nodes * (nodes + 2 * static_cast<double>(surveyed.inputs.size()));
}

double log_marginal_likelihood(const Posterior& posterior, double rows) {
  const Index outputs = std::ssize(posterior.misfit);
  const double values = rows * static_cast<double>(outputs);
  const double constant = rows * (1 + std::log(2 * std::numbers::pi / values));
  return -0.5 * static_cast<double>(outputs) * (posterior.cost(rows, outputs) + constant);
}

/// `honest` is how many of the sample's rows, from the first, were held out from growth.
ModelData fit_surveyed(Job& job, Source& source, const Survey& surveyed, Index honest,
                       const FitOptions& options) {
  ModelData model;
  model.schema = surveyed.schema;
  model.tail_scales = surveyed.tail_scales;
  model.impute = options.impute;
  model.automatic_sigma = !options.sigma;
  model.observations = surveyed.observations();
  model.info.seed = options.seed;
  model.info.method = "correlation";
  model.info.layer = options.layer == Layer::grown ? "grown" : "random";

  const Index inputs = std::ssize(model.network().inputs);
  std::optional<int> level;
  if (options.layer == Layer::grown) {
    require_primal_room(job, options.hidden.value_or(most_first_nodes), inputs,
                        model.network().outputs());
    Growth growth = grow(job, surveyed, honest, options);
    model.nodes = std::move(growth.nodes);
    level = growth.level;
    if (!growth.selected) honest = surveyed.sample.size();
  } else {
    job.require_room(static_cast<double>((inputs + 1) * *options.hidden), "the hidden layer",
                     "use fewer nodes, or more memory");
    model.nodes = random_layer(options, inputs);
  }

  const Network network = model.network();
  const Solution solution = solve(job, network, source, surveyed, options, level);
  model.posterior = solution.posterior.on_host(job.backend());
  calibrate(job, surveyed, honest, solution.posterior, model);

  Info& info = model.info;
  info.importance = importance(job, model, solution.posterior);
  info.rows = static_cast<Index>(surveyed.weights.count);
  info.inputs = std::ssize(model.schema.inputs);
  info.outputs = network.outputs();
  info.hidden = model.nodes.cols;
  info.sigma = solution.sigma;
  info.jitter = solution.jitter;
  info.solver = solution.posterior.dual ? "dual" : "primal";
  info.route = solution.stable ? "stable" : "plain";
  info.device = job.device_name();
  info.log_marginal_likelihood = log_marginal_likelihood(model.posterior, surveyed.weights.count);
  info.warnings = job.warnings();
  return model;
}

}  // namespace
}  // namespace detail

Model fit(Source& source, const FitOptions& options) {
  using namespace detail;
  const FitOptions settings = with_defaults(options);
  Job job(settings.compute, settings.progress);
  const bool grown = settings.layer == Layer::grown;
  const Index whitening_rows = 4 * settings.hidden.value_or(0);
  Survey surveyed = survey(job, source, settings,
                           std::max(grown ? growth_rows : most_calibration_rows, whitening_rows));
  const Index honest =
      grown ? hold_out(job, surveyed.sample, settings.seed) : surveyed.sample.size();
  ModelData model;
  job.run(rough_flops(surveyed, settings),
          [&] { model = fit_surveyed(job, source, surveyed, honest, settings); });
  return ModelData::wrap(std::move(model));
}

Model fit(const Rows& rows, const FitOptions& options) {
  detail::WholeTable source(rows);
  return fit(source, options);
}

}  // namespace gprelm
