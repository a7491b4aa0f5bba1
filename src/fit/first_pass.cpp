#include "fit/first_pass.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/method.hpp"
#include "fit/kept_rows.hpp"
#include "fit/settings.hpp"
#include "fit/weights.hpp"
#include "layers/grow/grow.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {

SurveyPlan survey_plan(const FitOptions& options) {
  const bool kernel = needs_kernel_matrix(options);
  const Index for_layer = options.layer == Layer::grown
                              ? tuning.most_shaping_rows + tuning.most_held_out_rows
                              : most_calibration_rows;
  // The stable route whitens the features by a few rows for each node.
  const Index for_whitening = 4 * options.centres.value_or(options.hidden.value_or(0));
  return {.schema = options.schema,
          .impute = options.impute,
          .seed = options.seed,
          .layer = *options.layer,
          .scale = options.scale.value_or(Scale::standard),
          .sample_rows = kernel ? most_kernel_rows
                                : std::max(for_layer + options.centres.value_or(0), for_whitening),
          .needs_every_row = kernel,
          .effects = encodes_effects(options),
          .tree_rows =
              std::ranges::count(options.nodes, NodeKind::box) == 0 ? 0 : mixing.most_forest_rows,
          .effect_rows = encodes_effects(options) ? mixing.effect_rows : 0,
          .memory = options.compute.memory};
}

Survey survey_rows(Job& job, Source& source, const FitOptions& options,
                   const std::function<void(const Survey&)>& foresee) {
  const SurveyPlan plan = survey_plan(options);
  Survey survey = unscaled_survey(job, source, plan, foresee);
  require_rows(survey);
  learn_scaling(job, plan, survey);
  return survey;
}

Intake take_in(Job& job, Source& source, const FitOptions& options,
               const std::function<void(const Survey&)>& foresee) {
  Intake intake{.preparation = {.transform = options.transform}};
  auto& [preparation, structure, survey] = intake;
  PreparedRows transformed_rows(job, source, preparation);
  survey = survey_rows(job, transformed_rows, options, foresee);

  structure = {.groups = !survey.sample.groups.empty(), .times = !survey.sample.times.empty()};
  if (structure.times && !structure.groups)
    preparation.time_block = structure.time_block = time_block_for(survey.sample);
  // Beside a sigma that is small enough, no weight is negligible.
  const double least = options.sigma ? 0 : least_weight_in(survey);
  if (survey.weights.low < least) preparation.least_weight = least;
  if (preparation.time_block > 0 || preparation.least_weight > 0) {
    PreparedRows rows(job, source, preparation);
    survey = survey_rows(job, rows, options);
    warn_of_negligible_rows(job, rows.negligible_rows(), least);
  }
  return intake;
}

void hold_rows_out(Job& job, Survey& survey, const FitOptions& options) {
  // The sample is in the order of its keys, so its first rows are a sample too.
  const Index capacity = layer_sample_capacity(survey_plan(options), survey.schema);
  if (survey.sample.size() > capacity) {
    survey.larger_sample = std::move(survey.sample);
    survey.sample = survey.larger_sample.first(capacity);
  }
  survey.held_out = options.layer == Layer::grown ? hold_out(job, survey.sample, options.seed)
                                                  : survey.sample.size();
}

}  // namespace gprelm::detail
