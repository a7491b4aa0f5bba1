#include "fit/row_intake.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "features/kernel_group.hpp"
#include "fit/few_rows.hpp"
#include "fit/first_pass.hpp"
#include "fit/kept_rows.hpp"
#include "fit/new_classes.hpp"
#include "fit/new_process_rows.hpp"
#include "fit/new_rows.hpp"
#include "fit/rehearsal.hpp"
#include "fit/suitability.hpp"
#include "fit/weights.hpp"
#include "fit/wild_targets.hpp"

namespace gprelm::detail {
namespace {

/// Puts last the rows that shaped the layer, and returns the number of the others.
Index put_shaping_rows_last(const Recipe& recipe, Sample& sample) {
  const std::vector<double> keys = keys_of(sample, recipe.seed);
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto shaping = std::ranges::stable_partition(order, [&](Index row) {
    return !std::ranges::binary_search(recipe.shaping_keys, keys[row]);
  });
  sample = sample.take(order);
  return std::ssize(order) - std::ssize(shaping);
}

class RowIntake {
 public:
  RowIntake(Job& job, const Predictor& predictor, const TrainingState& training, double forget,
            Totals& totals)
      : job_(job), predictor_(predictor), training_(training), forget_(forget), totals_(totals) {}

  Survey read(Source& source, Precision precision) {
    const auto earlier = static_cast<Index>(std::ceil(totals_.rows));
    if (has_process(predictor_.network)) {
      NewProcessRows sums(job_, predictor_, training_, precision, earlier, totals_.weight);
      Survey survey = read_into(sums, source);
      if (sums.held_back().size() > 0) totals_.unsummed.push_back(sums.held_back());
      return survey;
    }
    if (!predictor_.posterior.logistic) {
      NewRows sums(job_, predictor_, training_, precision, earlier, totals_.weight);
      return read_into(sums, source);
    }
    NewClassRows sums(job_, predictor_, training_, precision);
    if (earlier > 0) sums.add_earlier(training_, forget_);
    totals_.gram_factors.clear();
    return read_into(sums, source);
  }

 private:
  template <class Sums>
  Survey read_into(Sums& sums, Source& given) {
    const Recipe& recipe = training_.recipe;
    SurveyPlan plan = survey_plan({.schema = predictor_.schema,
                                   .layer = recipe.layer,
                                   .seed = recipe.seed,
                                   .impute = predictor_.impute});
    plan.effect_rows = 0;  // The effects stay as they are.
    plan.memory = job_.memory_limit();
    Surveyor surveyor(job_, plan);
    const double least_weight = least_new_weight(training_);
    PreparedRows source(job_, given,
                        {predictor_.transform, least_weight, recipe.structure.time_block});
    WildRows wild(job_, predictor_.schema, predictor_.transform,
                  target_fences(predictor_.schema, training_.rows.kept.rows, training_.rows.count));

    const Index step = sums.step();
    source.rewind();
    while (const std::optional<Rows> chunk = source.next()) {
      const Index before = surveyor.so_far().all_rows;
      surveyor.add(*chunk, before == 0 ? "reading" : "");
      const Survey& so_far = surveyor.so_far();
      if (so_far.weights.count == 0) continue;
      if (wild.any_among(so_far.targets)) wild.look_at(*chunk, before);
      for (Index first = 0; first < chunk->x.rows; first += step) {
        const Rows rows = slice(*chunk, first, std::min(step, chunk->x.rows - first));
        sums.add(rows, so_far.weights);
        report_progress("fitting", before + first + rows.x.rows, 0);
      }
    }
    wild.warn();
    warn_of_negligible_rows(job_, source.negligible_rows(), least_weight);
    if (surveyor.so_far().weights.count == 0) return surveyor.so_far();

    Survey survey = surveyor.finish();
    const Index held_out = put_shaping_rows_last(recipe, survey.sample);
    RowSummary summary = summarise_rows(survey, held_out, recipe.seed);
    summary.forecasts = forecast_new_rows(job_, predictor_, training_, survey.sample);
    totals_.add(summary);
    for (const GramFactor& part : sums.gram_factors()) totals_.gram_factors.push_back(part);
    totals_.stable = totals_.stable && sums.stable();
    for (Index input = 0; const Moments& seen : survey.inputs)
      totals_.add_missing(input++, static_cast<Index>(survey.weights.count - seen.count));
    warn_of_uneven_weights(job_, survey.weights);
    warn_of_ignored_inputs(job_, predictor_.schema, survey.inputs);
    return survey;
  }

  Job& job_;
  const Predictor& predictor_;
  const TrainingState& training_;
  double forget_;
  Totals& totals_;
};

}  // namespace

Survey read_new_rows(Job& job, const Predictor& predictor, const TrainingState& training,
                     Source& source, const UpdateOptions& options, Totals& totals) {
  return RowIntake(job, predictor, training, options.forget, totals)
      .read(source, options.precision);
}

}  // namespace gprelm::detail
