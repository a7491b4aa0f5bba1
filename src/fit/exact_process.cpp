#include "fit/exact_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "features/kernel_group.hpp"
#include "features/ridge_group.hpp"
#include "fit/process_nodes.hpp"
#include "fit/settings.hpp"
#include "layers/grow/tuning.hpp"
#include "layers/mixed/proposals.hpp"
#include "layers/process/blend.hpp"
#include "layers/process/tuning.hpp"
#include "layers/shaping_rows.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

/// Drawing in an input's tails bends a smooth function, so the process does so only for outliers.
std::vector<Term> process_inputs(const Survey& survey, std::vector<Term> terms) {
  for (Term& term : terms) {
    if (term.kind != Term::Kind::squashed) continue;
    const Moments& seen = survey.inputs[term.column];
    const double farthest = std::max(seen.high - term.offset, term.offset - seen.low) * term.gain;
    if (farthest <= process_tuning.farthest_plain_input) term.kind = Term::Kind::number;
  }
  return terms;
}

}  // namespace

ExactProcess::ExactProcess(Job& job, const Survey& survey, const FitOptions& options,
                           const Network& network)
    : job_(job), survey_(survey), options_(options) {
  // Its settings are chosen as though the rows were independent, which those of a group are not.
  if (!allows_process(options, survey.schema) || !survey.sample.groups.empty() ||
      std::ssize(network.inputs) > process_tuning.most_inputs) {
    return;
  }
  network_ = {.columns = network.columns,
              .inputs = process_inputs(survey, network.inputs),
              .effects = network.effects};
  double logs = 0;
  for (const Term& target : network.targets) {
    const double spread = deviation(survey.targets[target.column]) * target.gain;
    if (spread < 1e-100) continue;
    network_.targets.push_back(target);
    logs += 2 * std::log(spread);
  }
  const Sample rows = given_rows();
  if (network_.targets.empty() ||
      with_distinct_inputs(rows, process_tuning.fewest_rows).size() < process_tuning.fewest_rows ||
      !job.has_room(primal_values(rows.size(), std::ssize(network.inputs), network.outputs()))) {
    return;
  }
  variance_ = std::exp(logs / static_cast<double>(network_.outputs()));
  rows_ = encoded(rows);
  found_ = search_.emplace(job, rows_).best();
}

/// The sample's last rows come first, so that the held-out ones have the least say.
Sample ExactProcess::given_rows() const {
  std::vector<Index> rows(std::min<std::size_t>(process_tuning.most_rows, survey_.sample.size()));
  std::iota(rows.rbegin(), rows.rend(), survey_.sample.size() - std::ssize(rows));
  return survey_.sample.take(rows);
}

Sample ExactProcess::encoded(const Sample& rows) const {
  Sample result = rows.encoded(job_.cpu(), network_.inputs, network_.targets, network_.effects);
  if (result.y.rows > process_tuning.most_outputs) {
    const auto ratio =
        static_cast<double>(process_tuning.most_outputs) / static_cast<double>(result.y.rows);
    result.y = mixtures(result.y, process_tuning.most_outputs, options_.seed);
    scale(job_.cpu(), result.y.view(), std::sqrt(ratio));
  }
  for (double& weight : result.weights) weight /= survey_.weights.mean;
  return result;
}

void ExactProcess::finish_search(double loss_to_beat) {
  if (!search_ || !found_) return;
  // What a generous guess says that the loss may come to. At first that is its cube, and then it
  // follows the gain of the last stage, twice over.
  double loss = found_->squared_error / found_->target_variance;
  double hope = std::pow(std::min(loss, 1.0), 3);
  // No fit gets below the noise.
  while (std::max(hope, found_->noise_variance / found_->target_variance) <= loss_to_beat) {
    if (!search_->advance()) return search_.reset();
    found_ = search_->best();
    if (!found_) return;
    const double before = std::exchange(loss, found_->squared_error / found_->target_variance);
    hope = loss * std::pow(std::min(loss / before, 1.0), 2);
  }
  found_.reset();
}

bool ExactProcess::suffices() {
  if (!found_) return false;
  const bool others =
      survey_.held_out > 0 || (std::ranges::count(options_.nodes, NodeKind::ridge) > 0 &&
                               survey_.sample.size() >= process_tuning.fewest_rival_rows);
  if (!others || rows_.size() == survey_.sample.size()) finish_search(HUGE_VAL);
  return found_ && (!others || (!search_ && found_->squared_error <
                                                process_tuning.negligible_loss * variance_));
}

Index ExactProcess::rival_nodes() const {
  return found_
             ? std::min(process_tuning.rival_nodes_per_row * rows_.size(), tuning.most_first_nodes)
             : tuning.most_first_nodes;
}

void ExactProcess::add_nodes(double gain, double noise, ChosenLayer& chosen) const {
  Network& network = chosen.blueprint.network;
  const FoundProcess& found = found_.value();
  const Index axes = std::ssize(network_.inputs);
  HostMatrix stretch(axes, 1);
  for (Index axis = 0; axis < axes; ++axis) stretch(axis, 0) = std::exp(-found.settings.logs[axis]);
  const KernelGroup::Prior prior{.kernel = found.settings.kernel,
                                 .gain = gain,
                                 .first_input = std::ssize(network.inputs) - axes,
                                 .origin = shared_array({axes, 1}),
                                 .stretch = shared_array(std::move(stretch)),
                                 .fitted_settings = found.fitted_settings,
                                 .least_noise = gain * gain * found.least_noise};
  const bool whole = rows_.size() == survey_.sample.size();
  network.layers.back().groups.push_back(
      first_process_nodes(job_, network, prior, given_rows(), whole));
  // Rows that have no node of their own leave a misfit, which only a fit to them all can measure.
  if (chosen.sigma || (whole && !chosen.blueprint.recipe.sigma_for_each_target)) {
    chosen.sigma = std::sqrt(noise * survey_.weights.mean);
  }
  const double weight = survey_.sample.total_weight() / survey_.weights.mean;
  chosen.exponent = std::ilogb(noise / (weight * network.row_trace()));
}

void ExactProcess::take_alone(ChosenLayer& chosen) const {
  Blueprint& blueprint = chosen.blueprint;
  blueprint.recipe.automatic_sigma = true;
  blueprint.recipe.shaping_keys.clear();
  blueprint.network.inputs = network_.inputs;
  blueprint.network.effects = network_.effects;
  // A ridge node of zeros gives the constant feature, on which the noise model is built.
  blueprint.network.layers = {ridge_layer(shared_array({std::ssize(network_.inputs) + 1, 1}),
                                          RidgeGroup::Features::correlation)};
  chosen.held_out = survey_.sample.size();
  chosen.sigma.reset();
  add_nodes(1, std::exp(found_.value().settings.logs.back()), chosen);
}

void ExactProcess::contest(double rival_loss, ChosenLayer& chosen) {
  if (!found_) return;
  const Sample& sample = survey_.sample;
  const bool whole = rows_.size() == sample.size();
  // The more rows the rival has than the process has nodes, the further under the rival's loss the
  // process must promise to get, for the rest of its search and its trial take about a second.
  const double allowance = process_tuning.hopeful_ratio * static_cast<double>(rows_.size()) /
                           static_cast<double>(sample.size());
  finish_search(whole ? HUGE_VAL : allowance * rival_loss);
  if (!found_) return;

  Network& network = chosen.blueprint.network;
  const Index inputs = std::ssize(network_.inputs);
  const double rival_noise = chosen.sigma ? *chosen.sigma * *chosen.sigma / survey_.weights.mean
                                          : std::ldexp(sample.total_weight() / survey_.weights.mean,
                                                       chosen.exponent.value());
  Rival rival{network, sample.first(rows_.size()), rival_noise, survey_.held_out > 0};
  if (!whole) rival.squared_error = rival_loss * variance_;
  rival.row_ratio = static_cast<double>(sample.size()) / static_cast<double>(rows_.size());
  const Blend blend = choose_blend(job_, encoded(rival.rows),
                                   std::min(chosen.held_out, rows_.size()), *found_, rival);
  if (blend.share == 1) return take_alone(chosen);
  if (blend.share == 0 || !job_.has_room(primal_values(network.nodes() + rows_.size(), 2 * inputs,
                                                       network.outputs()))) {
    return;
  }
  auto& groups = network.layers.back().groups;
  groups.front() = ridges_with_more_inputs(leading_ridges(network).nodes(), inputs);
  groups.push_back(constant_node()(blend.gain * std::sqrt(process_tuning.constant)));
  network.inputs.insert(network.inputs.end(), network_.inputs.begin(), network_.inputs.end());
  add_nodes(blend.gain, blend.noise, chosen);
}

}  // namespace gprelm::detail
