#include "fit/totals.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "features/kernel_group.hpp"
#include "fit/kept_rows.hpp"
#include "fit/rehearsal.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::detail {

void Totals::add(const RowSummary& summary, double forget) {
  kept.push_back(forgotten(summary.kept, forget));
  forecasts.push_back(summary.forecasts);
  forecast_retention *= forget;
  rows += forget * summary.count;
  weight += forget * summary.count * summary.mean_weight;
  had_gaps = had_gaps || summary.had_gaps;
}

void Totals::add(const Predictor& predictor, const TrainingState& model, double forget) {
  add(model.rows, forget);
  for (Index input = 0; const Column& column : predictor.schema.inputs)
    add_missing(input++, column.missing);
  if (has_process(predictor.network) && model.rows.all_kept()) {
    unsummed.push_back(model.rows.kept.rows);
    return unsummed.back().forget(forget);
  }
  if (!summed_on) summed_on = predictor.network;
  gram_factors.push_back(forget == 1 ? model.gram_factor : reweighted(model.gram_factor, forget));
  stable = stable && model.stable;
}

void Totals::add_missing(Index input, Index count) {
  missing.resize(std::max<std::size_t>(missing.size(), input + 1));
  missing[input] += std::clamp<Index>(count, 0, most_rows - missing[input]);
}

Index Totals::bytes() const {
  // A row also has a count, a weight and a priority.
  const auto values_in = [](const Sample& of) { return of.size() * (of.x.rows + of.y.rows + 3); };
  Index values = 0;
  for (const GramFactor& part : gram_factors) values += part.factor.rows * part.factor.cols;
  for (const KeptRows& part : kept) values += values_in(part.rows) + values_in(part.common);
  for (const Forecasts& part : forecasts) values += values_in(part.rows);
  return values * Index{sizeof(double)};
}

RowSummary Totals::summary(const Recipe& recipe, bool& only_shaping_rows) const {
  KeptRows all = merge(kept, recipe.shaping_keys, recipe.seed);
  only_shaping_rows = all.calibration_rows == 0;
  if (only_shaping_rows) {
    all.calibration_rows = all.rows.size();
    all.priorities.assign(all.rows.counts.size(), 0);
  }
  all.common = common_rows(all.rows, all.common, rows);
  all.common.most_copies = all.rows.most_copies;
  const double observations = rows * all.rows.total_observations() / all.rows.total_count();
  std::vector<Forecasts> parts = forecasts;
  parts.front() = thinned(parts.front(), forecast_retention, parts.back().rows.size());
  Forecasts joined = join(parts);
  return {rows, weight / rows, observations, had_gaps, std::move(all), std::move(joined)};
}

}  // namespace gprelm::detail
