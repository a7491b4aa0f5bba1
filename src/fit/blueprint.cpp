#include "fit/blueprint.hpp"

#include <algorithm>
#include <utility>

#include "base/method.hpp"
#include "data/encoding.hpp"
#include "features/ridge_group.hpp"
#include "fit/kept_rows.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "layers/autoencoders.hpp"
#include "layers/grow/grow.hpp"
#include "layers/random_layer.hpp"
#include "posterior/kernel_system.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

void add_ridge_layer(HostMatrix nodes, Blueprint& blueprint) {
  const bool correlation = blueprint.recipe.method == Method::correlation;
  blueprint.network.layers.push_back(
      ridge_layer(shared_array(std::move(nodes)),
                  correlation ? RidgeGroup::Features::correlation : RidgeGroup::Features::bare));
}

void grow_layer(Job& job, const Survey& survey, const FitOptions& options, ChosenLayer& chosen) {
  Blueprint& blueprint = chosen.blueprint;
  require_primal_room(job, options.hidden.value_or(tuning.most_first_nodes),
                      std::ssize(blueprint.network.inputs), blueprint.network.outputs());
  Growth growth = grow(job, survey, {options.hidden, options.seed, prefers_fast(options)});
  add_ridge_layer(std::move(growth.nodes), blueprint);
  // Growth fits correlation features, so its noise says nothing of another method's.
  if (options.method == Method::correlation) chosen.exponent = growth.exponent;
  if (!growth.selected) return;
  chosen.held_out = survey.held_out;
  if (uses_kernel(options.method)) return;  // No rows will come later.
  const std::vector<double> keys = keys_of(survey.sample, options.seed);
  blueprint.recipe.shaping_keys.assign(keys.begin() + survey.held_out, keys.end());
  std::ranges::sort(blueprint.recipe.shaping_keys);
}

}  // namespace

ChosenLayer choose_layer(Job& job, const Survey& survey, const FitOptions& options) {
  const Schema& schema = survey.schema;
  ChosenLayer chosen{
      .blueprint = {.recipe = {options.method, *options.layer, options.seed, !options.sigma},
                    .schema = schema,
                    .impute = options.impute,
                    .network = {.columns = std::ssize(schema.inputs),
                                .inputs = input_terms(schema, *options.layer, survey.tail_scales),
                                .targets = target_terms(schema)}},
      .held_out = survey.sample.size()};
  const Network& network = chosen.blueprint.network;
  const Index inputs = std::ssize(network.inputs);

  if (options.precision == Precision::fast && needs_dual(options)) {
    job.warn("fast precision does not apply to the N x N matrix, which took float64");
  }
  if (uses_kernel(options.method)) {
    // A fit that has no room for its matrix should not first spend time on its layer.
    const auto rows = static_cast<Index>(survey.weights.count);
    KernelSystem::require_room(job, survey.sampled_whole() ? survey.sample.size() : rows, 0,
                               network.outputs());
  }
  if (options.layer == Layer::grown) {
    grow_layer(job, survey, options, chosen);
  } else if (options.method == Method::multilayer) {
    const Sample rows = survey.sample.first(most_calibration_rows)
                            .encoded(job.cpu(), network.inputs, network.targets);
    for (HostMatrix& nodes : autoencoders(job, rows.x, options.layers, options.seed)) {
      add_ridge_layer(std::move(nodes), chosen.blueprint);
    }
  } else {
    job.require_room(static_cast<double>((inputs + 1) * *options.hidden), "the hidden layer",
                     "use fewer nodes, or more memory");
    add_ridge_layer(random_layer(options, inputs), chosen.blueprint);
  }
  return chosen;
}

}  // namespace gprelm::detail
