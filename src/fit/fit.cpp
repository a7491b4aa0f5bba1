// A fit: survey the rows, choose the layer, solve on all the rows, calibrate.

#include "base/method.hpp"
#include "fit/calibrate.hpp"
#include "fit/draft.hpp"
#include "fit/kernel_fit.hpp"
#include "fit/settings.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm {
namespace detail {
namespace {

ModelData fit_surveyed(Job& job, Source& source, const Survey& surveyed, Index aside,
                       const FitOptions& options) {
  auto [model, exponent, honest] = draft_model(job, surveyed, aside, options);
  const Network network = model.network();
  KeptRows& kept = model.calibration;
  if (!uses_kernel(options.method)) {
    kept = keep_rows(surveyed, honest, options.seed);
    const Solution solution =
        solve(job, network, source, surveyed, options, exponent, rows_to_leave_out(model));
    finish_model(job, solution, model);
    return std::move(model);
  }
  // Leaving out a third of the rows in turn costs 1/27 of the factorisation.
  kept = keep_rows(surveyed, honest, options.seed,
                   std::clamp<Index>(surveyed.sample.size() / 3, 2048, most_calibration_rows));
  const Solution solution = KernelFit(job, network, surveyed, options.method).solve(options, model);
  finish_model(job, solution, model);
  // A model does not hold on to a GPU's memory unless it predicts there.
  if (job.backend().device() == host) model.rebuilt->posteriors[host] = solution.posterior;
  return std::move(model);
}

}  // namespace
}  // namespace detail

Model fit(Source& source, const FitOptions& options) {
  using namespace detail;
  const FitOptions settings = with_defaults(options);
  Job job(settings.compute, settings.progress);
  // How long the source is shows only as it is read, so the survey moves to a GPU part of the way.
  Survey surveyed;
  Index aside = 0;
  job.run({}, [&] {
    surveyed = survey(job, source, settings, [&](const Survey& outlook) {
      job.expect(rough_workload(outlook, settings));
    });
    aside = set_rows_aside(job, surveyed, settings);
  });
  ModelData model;
  job.run(rough_workload(surveyed, settings),
          [&] { model = fit_surveyed(job, source, surveyed, aside, settings); });
  return ModelData::wrap(std::move(model));
}

Model fit(const Rows& rows, const FitOptions& options) {
  using namespace detail;
  if (rows.x.device != host || rows.x.rows <= 0) {
    WholeTable source(rows);
    return fit(source, options);
  }
  const FitOptions settings = with_defaults(options);
  Job job(settings.compute, settings.progress);
  ModelData model;
  job.run(rough_workload(Surveyor(job, settings).outlook(rows), settings), [&] {
    // One copy serves every pass. It would count against a limit that the caller set on memory.
    const auto copy = settings.compute.memory == 0 ? job.copy_to_gpu(rows) : std::nullopt;
    WholeTable source(copy ? copy->rows : rows);
    Survey surveyed = survey(job, source, settings);
    const Index aside = set_rows_aside(job, surveyed, settings);
    model = fit_surveyed(job, source, surveyed, aside, settings);
  });
  return ModelData::wrap(std::move(model));
}

}  // namespace gprelm
