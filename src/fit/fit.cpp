// A fit on one machine. Updates, cross-validation and teams call the same stages:
//
//   take_in, hold_rows_out       first_pass.hpp   a source               -> Survey
//   choose_layer                 blueprint.hpp    Survey                 -> Blueprint
//   summarise_rows               kept_rows.hpp    Survey                 -> RowSummary
//   solve_layer                  likelihood.hpp   a network and a source -> Solution
//   finish_model                 finish.hpp       the last three         -> Model

#include "fit/fit.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "data/callers_rows.hpp"
#include "fit/calibrate.hpp"
#include "fit/kept_rows.hpp"
#include "fit/kernel_fit.hpp"
#include "fit/likelihood.hpp"
#include "fit/rehearsal.hpp"
#include "fit/settings.hpp"
#include "fit/weights.hpp"
#include "fit/wild_targets.hpp"
#include "fit/workload.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm {
namespace detail {
namespace {

Model fit_surveyed(Job& job, Source& source, const Intake& intake, const FitOptions& options) {
  PreparedRows rows(job, source, intake.preparation);
  warn_of_uneven_weights(job, intake.survey.weights);
  warn_of_wild_targets(job, intake.survey, options.transform, &rows);
  return fit_on_layer(job, rows, intake.survey, intake.structure,
                      choose_layer(job, intake.survey, options), options, Advice::given);
}

/// How long the source is shows only as it is read, so the survey moves to a GPU part of the way.
Model fit_source(Job& job, Source& source, const FitOptions& settings) {
  Intake intake;
  job.run({}, [&] {
    intake = take_in(job, source, settings,
                     [&](const Survey& outlook) { job.expect(rough_workload(outlook, settings)); });
    hold_rows_out(job, intake.survey, settings);
  });
  std::optional<Model> model;
  job.run(rough_workload(intake.survey, settings),
          [&] { model = fit_surveyed(job, source, intake, settings); });
  return model.value();
}

}  // namespace

Model fit_on_layer(Job& job, Source& source, const Survey& survey, const Structure& structure,
                   ChosenLayer chosen, const FitOptions& options, Advice advice) {
  Blueprint& blueprint = chosen.blueprint;
  blueprint.recipe.structure = structure;
  const Network& network = blueprint.network;
  const bool kernel = needs_kernel_matrix(options);
  // For a kernel, leaving out a third of the rows in turn costs 1/27 of the factorisation.
  const Index most_kept =
      kernel ? std::clamp<Index>(survey.sample.size() / 3, 2048, most_calibration_rows)
             : most_calibration_rows;
  RowSummary rows = summarise_rows(survey, chosen.held_out, options.seed, most_kept);
  if (structure.any()) rows.forecasts = rehearse(job, source, survey, structure, options);
  Solution solution =
      kernel ? KernelFit(job, network, survey, options.method).solve(options, rows.kept.rows.size())
             : solve_layer(job, chosen, source, survey, options,
                           rows_to_leave_out(blueprint.schema, rows.kept, options.sigma != 0.0));
  return finish_model(job, std::move(blueprint), std::move(rows), std::move(solution), advice);
}

}  // namespace detail

Model fit(Source& source, const FitOptions& options) {
  using namespace detail;
  const Call call(options.progress);
  const FitOptions settings = with_defaults(options);
  Job job(settings.compute);
  RepeatingSource checked(job, source);
  return fit_source(job, checked, settings);
}

Model fit(const Rows& given, const FitOptions& options) {
  using namespace detail;
  const Call call(options.progress);
  const Rows rows = with_strides(given);
  const FitOptions settings = with_defaults(options);
  Job job(settings.compute);
  if (rows.x.device != host || rows.x.rows <= 0) {
    WholeTable source(rows);
    return fit_source(job, source, settings);
  }
  const SurveyPlan plan = survey_plan(settings);
  std::optional<Model> model;
  job.run(rough_workload(Surveyor(job, plan).outlook(rows), settings), [&] {
    // One copy serves every pass. It would count against a limit that the caller set on memory.
    const auto copy = settings.compute.memory == 0 ? job.copy_to_gpu(rows) : std::nullopt;
    WholeTable source(copy ? copy->rows : rows);
    Intake intake = take_in(job, source, settings);
    hold_rows_out(job, intake.survey, settings);
    model = fit_surveyed(job, source, intake, settings);
  });
  return model.value();
}

}  // namespace gprelm
