#include "fit/blueprint.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/method.hpp"
#include "data/dates.hpp"
#include "data/encoding.hpp"
#include "data/group_folds.hpp"
#include "features/ridge_group.hpp"
#include "fit/centres.hpp"
#include "fit/exact_process.hpp"
#include "fit/kept_rows.hpp"
#include "fit/near_copies.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "layers/autoencoders.hpp"
#include "layers/categories.hpp"
#include "layers/grow/grow.hpp"
#include "layers/mixed/mixed_layer.hpp"
#include "layers/random_layer.hpp"
#include "posterior/cross_fit.hpp"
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

void take_weighed(WeighedLayer weighed, const Survey& survey, ChosenLayer& chosen) {
  chosen.blueprint.network.layers = {std::move(weighed.layer)};
  chosen.blueprint.recipe.automatic_sigma = false;
  chosen.exponent.reset();
  chosen.sigma = std::sqrt(weighed.noise * survey.weights.mean);
  chosen.mode = std::move(weighed.mode);
}

/// Gives a layer of ridge nodes the prior of its logits.
void weigh_logits(Job& job, const Survey& survey, const ShapingRows& shaping,
                  const FitOptions& options, ChosenLayer& chosen) {
  GroupProposal ridges = propose_ridges(shaping, chosen.blueprint.network.last().groups.front(),
                                        chosen.exponent, true);
  if (options.sigma)
    ridges = {ridges.make, std::log2(*options.sigma * *options.sigma / survey.weights.mean), false};
  take_weighed(weigh_groups(job, shaping, std::array{ridges}, {true, prefers_fast(options)}),
               survey, chosen);
}

/// Whether boxes or local nodes will be tried. They are chosen for the rows, so some must be held
/// out.
bool mixes(const Survey& survey, const FitOptions& options) {
  const auto ridges = std::ranges::count(options.nodes, NodeKind::ridge);
  return ridges < std::ssize(options.nodes) && survey.held_out > 0 &&
         (ridges == 0 || !inputs_recur(survey));
}

/// Returns the held-out rows' mean squared error, over the targets' variance. It is infinite if
/// there are none.
double grow_nodes(Job& job, const Survey& survey, const FitOptions& options, bool mixed,
                  Index most_first_nodes, ChosenLayer& chosen) {
  Blueprint& blueprint = chosen.blueprint;
  Network& network = blueprint.network;
  const bool logistic = takes_logistic(options, survey.schema);
  if (std::ranges::count(options.nodes, NodeKind::ridge) == 0 && survey.held_out == 0) {
    job.warn(
        "the distinct rows are too few to choose box or local nodes, so the layer has ridge nodes");
  }
  require_primal_room(job, options.hidden.value_or(tuning.most_first_nodes),
                      options.hidden ? std::ssize(network.inputs) : 0,
                      logistic ? 1 : network.outputs());
  const GrowthOptions growth{
      options.hidden, options.seed, prefers_fast(options), {}, most_first_nodes};
  const ShapingRows shaping =
      mixed ? ShapingRows{}
            : shaping_rows(job, survey, network, survey.held_out, logistic, options.seed);
  MixedLayer layer = mixed ? grow_mixed(job, survey, {growth, options.nodes, logistic}, network)
                           : MixedLayer{grow(job, shaping, growth)};
  const std::vector<double>& errors = layer.ridges.held_errors;
  const double loss = layer.weighed ? std::exp(layer.weighed->loss)
                      : errors.empty()
                          ? HUGE_VAL
                          : moments_of(errors).mean / static_cast<double>(network.outputs());
  // Growth fits correlation features, so its noise says nothing of another method's.
  if (options.method == Method::correlation) chosen.exponent = layer.ridges.exponent;
  if (layer.weighed) {
    take_weighed(std::move(*layer.weighed), survey, chosen);
  } else {
    add_ridge_layer(std::move(layer.ridges.nodes), blueprint);
    // Where inputs recur, the marginal likelihood of the whole sample judges better than a
    // hold-out.
    if (logistic)
      weigh_logits(job, survey,
                   inputs_recur(survey) ? shaping_rows(job, survey, network, 0, true, options.seed)
                                        : shaping,
                   options, chosen);
  }
  if (!layer.selected && !layer.ridges.selected && (!mixed || network.effects.empty())) return loss;
  chosen.held_out = survey.held_out;
  if (needs_kernel_matrix(options)) return loss;  // No rows will come later.
  const std::vector<double> keys = keys_of(survey.sample, options.seed);
  blueprint.recipe.shaping_keys.assign(keys.begin() + survey.held_out, keys.end());
  std::ranges::sort(blueprint.recipe.shaping_keys);
  return loss;
}

void grow_layer(Job& job, const Survey& survey, const FitOptions& options, ChosenLayer& chosen) {
  Network& network = chosen.blueprint.network;
  const bool mixed = mixes(survey, options);
  if (encodes_effects(options)) encode_with_effects(job, survey, mixed, options.seed, network);
  ExactProcess process(job, survey, options, network);
  if (process.suffices()) return process.take_alone(chosen);
  process.contest(grow_nodes(job, survey, options, mixed, process.rival_nodes(), chosen), chosen);
}

void choose_sigma_by_groups(Job& job, const Survey& survey, ChosenLayer& chosen) {
  // With so many rows one fold judges well enough.
  constexpr Index many_rows = 4096;
  const Sample& sample = survey.sample;
  const GroupFolds groups(sample, 5, chosen.blueprint.recipe.seed);
  if (groups.count() < 2) return;
  // The rows for which nodes were selected cannot judge.
  const bool selected = chosen.held_out < sample.size();
  std::vector<Index> folds(sample.counts.size());
  for (Index row = 0; row < sample.size(); ++row) {
    folds[row] =
        selected ? static_cast<Index>(row >= chosen.held_out) : groups.of(sample.groups[row]);
  }
  const Network& network = chosen.blueprint.network;
  const Sample rows = sample.encoded(job.cpu(), network.inputs, network.targets, network.effects);
  const Index count = selected || sample.size() >= many_rows ? 1 : groups.count();
  chosen.sigma = std::sqrt(cross_fit(job, network.encoded(), rows, folds, count).noise);
  chosen.blueprint.recipe.automatic_sigma = false;
  chosen.exponent.reset();
}

ChosenLayer choose_for(Job& job, const Survey& survey, const FitOptions& options) {
  const Schema& schema = survey.schema;
  const bool logistic = takes_logistic(options, schema);
  ChosenLayer chosen{
      .blueprint = {.recipe = {options.method, *options.layer, options.seed, !options.sigma},
                    .schema = schema,
                    .impute = options.impute,
                    .network = {.columns = std::ssize(schema.inputs),
                                .inputs =
                                    encodes_effects(options)
                                        ? std::vector<Term>()
                                        : input_terms(schema, *options.layer, survey.tail_scales),
                                .targets = target_terms(schema)},
                    .transform = options.transform},
      .held_out = survey.sample.size()};
  chosen.blueprint.recipe.sigma_for_each_target = takes_sigma_for_each_target(options, schema);
  // The caller's own layer has one weight for each column.
  if (!encodes_effects(options) && options.layer_weights.data == nullptr)
    add_cycles(survey, chosen.blueprint.network.inputs);
  const Network& network = chosen.blueprint.network;
  const Index inputs = std::ssize(network.inputs);

  if (options.precision == Precision::fast && needs_dual(options)) {
    job.warn("fast precision does not apply to the N x N matrix, which took float64");
  }
  if (needs_kernel_matrix(options)) {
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
    if (logistic)
      weigh_logits(job, survey, shaping_rows(job, survey, network, 0, true, options.seed), options,
                   chosen);
  }
  if (options.centres) add_centres(job, survey, options, chosen);
  if (!survey.sample.groups.empty() && !options.sigma && !chosen.sigma &&
      !needs_kernel_matrix(options)) {
    choose_sigma_by_groups(job, survey, chosen);
  }
  return chosen;
}

}  // namespace

ChosenLayer choose_layer(Job& job, const Survey& survey, const FitOptions& options) {
  const std::optional<Survey> fewer = options.layer == Layer::grown && !uses_kernel(options.method)
                                          ? with_one_row_for_each_group(survey)
                                          : std::nullopt;
  if (!fewer) return choose_for(job, survey, options);
  ChosenLayer chosen = choose_for(job, *fewer, options);
  chosen.held_out = chosen.held_out < fewer->sample.size() ? survey.held_out : survey.sample.size();
  chosen.exponent.reset();
  return chosen;
}

}  // namespace gprelm::detail
