#include "fit/few_rows.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "data/checks.hpp"
#include "data/prepared_rows.hpp"
#include "features/kernel_group.hpp"
#include "features/pass.hpp"
#include "fit/kept_rows.hpp"
#include "fit/rehearsal.hpp"
#include "fit/suitability.hpp"
#include "fit/totals.hpp"
#include "fit/weights.hpp"
#include "fit/wild_targets.hpp"
#include "layers/process/tuning.hpp"
#include "posterior/rank_one.hpp"

namespace gprelm::detail {
namespace {

/// A model is stale after so many rows for each `stale_nodes` of its nodes, or once its rows have
/// doubled,
constexpr Index most_stale_rows = 100;
constexpr Index stale_nodes = 512;
/// or once forgetting has left this little of its rows, and so of its prior.
constexpr double least_stale_retention = 0.5;

/// An exact process gains a node for each row, for as long as it can. It changes its nodes again
/// when its rows stop being all kept; see process_nodes.hpp. Either takes an ordinary update.
bool keeps_its_nodes(const RecentRows& recent, double forget) {
  const RowSummary& earlier = recent.earlier->rows;
  if (!earlier.all_kept()) return true;
  const Index most_kept =
      std::min(earlier.kept.priority_limit == 1 ? most_calibration_rows : noise_model_rows,
               most_kept_rows(earlier.kept.rows.x.rows + earlier.kept.rows.y.rows));
  return forget == 1 && earlier.kept.rows.size() >= process_tuning.most_rows &&
         recent.count + few_rows <= static_cast<double>(most_kept);
}

bool takes_few_rows(const Predictor& predictor, const RecentRows& recent, double forget) {
  return predictor.posterior.form == Posterior::Form::primal && predictor.has_variance() &&
         (!has_process(predictor.network) || keeps_its_nodes(recent, forget));
}

bool is_stale(const RecentRows& recent, Index nodes) {
  return recent.staleness.rows >= most_stale_rows * ceil_div(nodes, stale_nodes) ||
         2 * static_cast<double>(recent.staleness.rows) >= recent.count ||
         recent.staleness.retention < least_stale_retention;
}

/// As a survey would have kept the recent rows, had they all come at once.
RowSummary summary_of(const RecentRows& recent) {
  const Sample& rows = recent.rows;
  RowSummary summary{
      .kept = {rows, rows.size(), keys_of(rows, recent.earlier->recipe.seed), 1, {2, rows.x.rows}},
      .forecasts = recent.forecasts};
  for (Index row = 0; row < rows.size(); ++row) {
    summary.count += rows.retained(row);
    summary.kept.priorities[row] /= rows.retained(row);
  }
  summary.mean_weight = rows.total_weight() / summary.count;
  for (Index col = 0; col < rows.x.rows; ++col) {
    const Moments seen = summarise(rows.x.table(), {}, col, 0, rows.size(), 1);
    summary.kept.range(0, col) = seen.count > 0 ? seen.low : DBL_MAX;
    summary.kept.range(1, col) = seen.count > 0 ? seen.high : -DBL_MAX;
    summary.had_gaps = summary.had_gaps || seen.count < static_cast<double>(rows.size());
  }
  return summary;
}

TrainingState settled(const RecentRows& recent) {
  const TrainingState& earlier = *recent.earlier;
  Totals totals;
  totals.add(earlier.rows, recent.retention);
  totals.add(summary_of(recent));
  bool only_shaping_rows = false;
  return {earlier.recipe,
          totals.summary(earlier.recipe, only_shaping_rows),
          recent.gram_factor,
          earlier.stable,
          earlier.largest_eigenvalue * recent.count / earlier.rows.count,
          recent.staleness};
}

/// Counts the rows' gaps in the schema. False if an input has its first, which changes what is
/// novel.
bool count_gaps(const std::vector<Moments>& inputs, Index rows, Schema& schema) {
  for (std::size_t col = 0; col < inputs.size(); ++col) {
    const Index gaps = rows - static_cast<Index>(inputs[col].count);
    if (gaps > 0 && schema.inputs[col].missing == 0) return false;
    schema.inputs[col].missing += gaps;
  }
  return true;
}

void count_rows(const Sample& rows, double forget, RecentRows& recent) {
  const double weight = forget * recent.count * recent.mean_weight + rows.total_weight();
  recent.count = forget * recent.count + rows.total_count();
  recent.mean_weight = weight / recent.count;
  recent.retention *= forget;
  recent.staleness = {recent.staleness.rows + rows.size(), recent.staleness.retention * forget};
  recent.rows.forget(forget);
  recent.rows.append(rows);
}

}  // namespace

double least_new_weight(const TrainingState& training) {
  const bool chose_sigma = training.recipe.automatic_sigma || training.recipe.layer == Layer::grown;
  const Sample& kept = training.rows.kept.rows;
  double heaviest = 0;
  for (Index row = 0; row < kept.size(); ++row) heaviest = std::max(heaviest, kept.precision(row));
  return chose_sigma ? negligible_weight * heaviest : 0;
}

std::optional<Model> add_few_rows(Job& job, const Model& model, RecentRows recent,
                                  const Rows& given, double forget) {
  // To a small model, a few rows are many.
  constexpr double most_fraction = 0.05;
  if (given.x.rows > few_rows || !takes_few_rows(predictor_of(model), recent, forget) ||
      static_cast<double>(given.x.rows - 1) > most_fraction * recent.count)
    return {};
  Predictor predictor = predictor_of(model);
  const Schema& schema = predictor.schema;
  const TrainingState& earlier = *recent.earlier;
  if (recent.rows.size() == 0) {
    recent.fences = target_fences(schema, earlier.rows.kept.rows, earlier.rows.count);
    recent.least_weight = least_new_weight(earlier);
  }

  check_shapes(given, schema);
  WholeTable table(given);
  PreparedRows source(
      job, table, {predictor.transform, recent.least_weight, earlier.recipe.structure.time_block});
  const Rows prepared = source.next().value();
  check_weights(job, prepared);
  const std::vector<Moments> inputs = check_values(
      job, prepared.x, "x", schema.inputs, input_allowance(predictor.impute), prepared.weights);
  check_values(job, prepared.y, "y", schema.targets, {}, prepared.weights);
  check_groups_and_times(job, prepared);
  const Sample rows = fetch_rows(job, prepared);
  if (rows.size() == 0) return {};
  count_rows(rows, forget, recent);
  if (is_stale(recent, predictor.network.nodes()) ||
      !count_gaps(inputs, rows.size(), predictor.schema))
    return {};

  warn_of_negligible_rows(job, source.negligible_rows(), recent.least_weight);
  WildRows wild(job, schema, predictor.transform, recent.fences);
  wild.look_at(prepared, 0);
  wild.warn();
  warn_of_ignored_inputs(job, schema, inputs);
  if (const Forecasts more = forecast_new_rows(job, predictor, earlier, rows);
      more.rows.size() > 0) {
    recent.forecasts.rows.append(more.rows);
    append_columns(more.outputs, recent.forecasts.outputs);
    recent.forecasts.leverage_ratio = more.leverage_ratio;
  }
  report_progress("fitting", 0, rows.size());
  WholeTable own(rows.rows());
  const ConstArray both = to_host(job.backend(), collect(job, predictor.network, own, rows.size()));
  predictor.posterior.gram_factor = recent.gram_factor;
  predictor.posterior = with_more_rows(predictor.posterior, forget, both, rows.weights);
  recent.gram_factor = std::exchange(predictor.posterior.gram_factor, {});
  predictor.observations = forget * predictor.observations + rows.total_count();

  Info info = model.info();
  info.warnings = job.warnings();
  return make_model(std::move(predictor), std::move(recent), settled, std::move(info));
}

}  // namespace gprelm::detail
