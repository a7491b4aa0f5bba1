#include "fit/draft.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/method.hpp"
#include "fit/calibrate.hpp"
#include "fit/importance.hpp"
#include "fit/precision.hpp"
#include "layers/autoencoders.hpp"
#include "layers/grow/grow.hpp"
#include "layers/random_layer.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/kernel_system.hpp"

namespace gprelm::detail {
namespace {

double log_marginal_likelihood(const Posterior& posterior, double rows) {
  const Index outputs = std::ssize(posterior.misfit);
  const double values = rows * static_cast<double>(outputs);
  const double constant = rows * (1 + std::log(2 * std::numbers::pi / values));
  return -0.5 * static_cast<double>(outputs) * (posterior.cost(rows, outputs) + constant);
}

bool needs_dual(const FitOptions& options) {
  return options.solver == Solver::dual || uses_kernel(options.method);
}

void grow_layer(Job& job, const Survey& survey, Index aside, const FitOptions& options,
                Draft& draft) {
  ModelData& model = draft.model;
  const Network network = model.network();
  require_primal_room(job, options.hidden.value_or(most_first_nodes), std::ssize(network.inputs),
                      network.outputs());
  Growth growth = grow(job, survey, aside, options);
  model.nodes = std::move(growth.nodes);
  if (network.correlates()) draft.exponent = growth.exponent;
  if (!growth.selected) return;
  draft.honest = aside;
  if (uses_kernel(model.method)) return;
  const std::vector<double> keys = keys_of(survey.sample, options.seed);
  model.shaping_keys.assign(keys.begin() + aside, keys.end());
  std::ranges::sort(model.shaping_keys);
}

}  // namespace

Index set_rows_aside(Job& job, Survey& survey, const FitOptions& options) {
  return options.layer == Layer::grown ? hold_out(job, survey.sample, options.seed)
                                       : survey.sample.size();
}

Draft draft_model(Job& job, const Survey& survey, Index aside, const FitOptions& options) {
  Draft draft{.model = {}, .exponent = {}, .honest = survey.sample.size()};
  ModelData& model = draft.model;
  model.method = options.method;
  model.schema = survey.schema;
  model.tail_scales = survey.tail_scales;
  model.impute = options.impute;
  model.filled = survey.has_gaps();
  model.automatic_sigma = !options.sigma;
  model.observations = survey.observations();
  model.calibration.mean_weight = survey.weights.mean;
  model.info.rows = static_cast<Index>(survey.weights.count);
  model.info.seed = options.seed;
  model.info.method = name_of(options.method);
  model.info.layer = options.layer == Layer::grown ? "grown" : "random";
  model.info.layers = options.layers;
  model.info.degree = options.degree.value_or(0);

  if (options.precision == Precision::fast && needs_dual(options)) {
    job.warn("fast precision does not apply to the N x N matrix, which took float64");
  }

  const Network network = model.network();
  const Index inputs = std::ssize(network.inputs);
  if (uses_kernel(options.method)) {
    KernelSystem::require_room(job, survey.sampled_whole() ? survey.sample.size() : model.info.rows,
                               network);
  }
  if (options.layer == Layer::grown) {
    grow_layer(job, survey, aside, options, draft);
  } else if (options.method == Method::multilayer) {
    const Sample rows = survey.sample.first(most_calibration_rows)
                            .encoded(job.cpu(), network.inputs, network.targets);
    model.stack = autoencoders(job, rows.x, options.layers, options.seed);
    model.nodes = std::move(model.stack.back());
    model.stack.pop_back();
  } else {
    job.require_room(static_cast<double>((inputs + 1) * *options.hidden), "the hidden layer",
                     "use fewer nodes, or more memory");
    model.nodes = random_layer(options, inputs);
  }
  return draft;
}

Workload rough_workload(const Survey& survey, const FitOptions& options, Index fits) {
  const auto times = static_cast<double>(fits);
  const auto rows = static_cast<double>(survey.all_rows);
  const auto sample = static_cast<double>(survey.sample.size());
  const auto nodes = static_cast<double>(
      options.hidden.value_or(std::min(most_grown_nodes, 2 * survey.sample.size())));
  const auto columns = static_cast<double>(survey.inputs.size() + survey.targets.size());
  const double bytes = times * rows * columns * bytes_per_value;
  if (needs_dual(options)) return {times * rows * rows * (rows / 3 + 2 * nodes), 0, bytes};
  const bool grown = options.layer == Layer::grown;
  const double sums = times * (rows + (grown ? 2 * sample : 0)) * nodes * (nodes + 2 * columns);
  // The search for sigma and the calibration are in float64 at any precision.
  const double kept =
      std::min(sample, static_cast<double>(grown ? most_held_rows : most_calibration_rows));
  const double solves = times * nodes * nodes * ((grown ? 2 : 1) * nodes + kept);
  return prefers_fast(options) ? Workload{solves, sums, bytes} : Workload{solves + sums, 0, bytes};
}

void describe_precision(ModelData& model) {
  const Rounded& rounded = model.posterior.gram_factor.rounded;
  model.info.precision = rounded.coarsest ? "fast" : "float64";
  model.info.bits = rounded.coarsest ? rounded.coarsest->bits : 0;
  model.info.rounding_ridge = rounded.ridge;
}

void finish_model(Job& job, const Solution& solution, ModelData& model) {
  const Posterior& posterior = solution.posterior;
  model.posterior = posterior.on_host(job.backend());
  Info& info = model.info;
  info.inputs = std::ssize(model.schema.inputs);
  info.outputs = posterior.coefficients.cols;
  info.hidden = model.nodes.cols;
  info.sigma = solution.sigma;
  info.jitter = solution.jitter;
  info.has_variance = solution.sigma > 0;
  info.solver = posterior.form == Posterior::Form::primal ? "primal" : "dual";
  info.route = solution.stable ? "stable" : "plain";
  info.device = job.device_name();
  describe_precision(model);

  const double smallest = calibrate(job, solution, model);
  if (!uses_kernel(model.method)) {
    model.largest_eigenvalue = largest_eigenvalue(job.backend(), posterior.gram_factor) -
                               posterior.gram_factor.ridge + posterior.noise;
  }
  info.condition = clip(model.largest_eigenvalue / smallest, 1, 1e300);
  info.importance = importance(job, model, posterior);
  info.log_marginal_likelihood =
      info.has_variance ? log_marginal_likelihood(model.posterior, static_cast<double>(info.rows))
                        : 0;
  info.warnings = job.warnings();
}

}  // namespace gprelm::detail
