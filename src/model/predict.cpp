#include "model/predict.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "data/checks.hpp"
#include "model/block_predictor.hpp"
#include "model/in_place.hpp"
#include "model/joint.hpp"
#include "model/model.hpp"
#include "model/parts.hpp"

namespace gprelm {
namespace detail {
namespace {

/// How many values each row has among the outputs, without the joint ones.
Index result_values(const Request& request, Index rows) {
  Index values = 0;
  request.results([&](auto array, std::string_view /*name*/) {
    values += std::ssize(array) / rows;
    return row_to_a_column(array, rows);
  });
  return values;
}

Index total_of(Backend& backend, ConstMatrix tally) {
  const View column = View::row_major(tally.data, tally.cols, 1, backend.device());
  const Moments counts = backend.scan(column, std::array{Rule{}}, {}).columns.front();
  return std::llround(counts.mean * counts.count);
}

/// Returns the number of novel rows, if novelty was asked for.
Index predict_rows(Job& job, const Request& request, const View& x) {
  Backend& backend = job.backend();
  const Predictor& model = request.model();
  const Network& network = model.network;
  const Outputs& out = request.outputs();
  const bool novelty = request.wants_novelty();

  // Of the model, only what the request needs goes to the back end.
  const Posterior posterior = request.needs_sketch()
                                  ? model.sketch().on(backend)
                                  : model.posterior_on(job, request.needs_factor());
  std::vector<OutputUnits> host_units(static_cast<std::size_t>(model.outputs()));
  request.find_units(host_units);
  const auto units = upload<OutputUnits>(backend, host_units);
  const auto terms = request.wants_gradients() ? upload<Term>(backend, network.inputs) : nullptr;
  const ConstArray noise_model = request.needs_noise_model()
                                     ? borrow(backend, model.prepared->noise_model.view())
                                     : ConstArray{};
  const ConstArray bounds =
      novelty ? borrow(backend, model.calibration.novelty_bounds.view()) : ConstArray{};
  const ConstArray had_gaps =
      novelty ? borrow(backend, model.prepared->had_gaps.view()) : ConstArray{};
  HostMatrix factors(request.quantile_count(), model.outputs());
  request.find_quantiles(factors.view());
  const ConstArray quantiles = factors.rows > 0 ? borrow(backend, factors.view()) : ConstArray{};
  const BlockPredictor predictor{request,     posterior, units.get(), terms.get(),
                                 noise_model, bounds,    had_gaps,    quantiles};

  std::optional<JointPrediction> joint;
  if (request.wants_joint()) joint.emplace(job, request, posterior, x.rows);
  Parts parts(job, x,
              {.results_device = out.device,
               .result_values = result_values(request, x.rows),
               .row_flops = request.row_flops(),
               .reads_rows = novelty || request.wants_gradients()});
  const Results results =
      request.results([&](auto array, std::string_view /*name*/) { return parts.place(array); });
  const Array tally = novelty ? zeros(backend, 1, parts.size()) : Array{};
  parts.run(network, predictor.height(), [&](const FeatureMap& map, const Block& block) {
    if (joint) joint->add(block);
    predictor.run(map, block, parts.rows_of(block),
                  results.col_range(parts.column_of(block), block.count),
                  tally.col_range(block.first % parts.size(), block.count));
  });
  if (joint) joint->write();
  return novelty ? total_of(backend, tally) : 0;
}

/// What a prediction leaves besides its results.
struct Outcome {
  Index novel_rows = 0;
  std::string device = "cpu";
  std::vector<std::string> warnings{};
};

/// Apart, so that a single row's stack has no room for a job.
[[gnu::noinline]] Outcome predict_by_job(const Request& request, const View& x) {
  const Compute& compute = request.options().compute;
  const Outputs& outputs = request.outputs();
  Job job(compute);
  request.model().check_inputs(job, x);
  compute_for_results(job, compute, outputs.device);
  if (x.rows == 0) return {.device = job.device_name()};
  const auto check = [&](auto array, std::string_view name) {
    check_results(job, outputs.device, array, name);
    return row_to_a_column(array, x.rows);
  };
  request.results(check);
  check(outputs.covariance, "outputs.covariance");
  check(outputs.draws, "outputs.draws");
  Index novel_rows = 0;
  job.run(request.workload(x), [&] { novel_rows = predict_rows(job, request, x); });
  return {novel_rows, job.device_name(), job.warnings()};
}

}  // namespace

std::vector<std::string> predict_all(const Model& model, const View& given,
                                     const AllOutputs& outputs, const PredictOptions& options) {
  const Call call(options.progress);
  const View x = given.with_strides();
  const Predictor& predictor = predictor_of(model);
  check_shape(x, "x", predictor.inputs());
  const Request request(predictor, x.rows, outputs, options);
  const std::optional<Index> novel_rows = predict_in_place(request, x, options.compute);
  Outcome outcome = novel_rows ? Outcome{*novel_rows} : predict_by_job(request, x);
  if (outputs.computed_on != nullptr) *outputs.computed_on = outcome.device;
  if (std::optional<std::string> warning = x.rows > 0 ? request.warning() : std::nullopt)
    outcome.warnings.push_back(std::move(*warning));
  // One row in a hundred is flagged by design, and a few more by a sketch.
  if (outcome.novel_rows >= 5 && (request.needs_sketch() ? 5 : 10) * outcome.novel_rows > x.rows) {
    outcome.warnings.emplace_back(
        "many rows are novel, that is unlike the training rows: do not rely on their intervals or "
        "probabilities");
  }
  return std::move(outcome.warnings);
}

}  // namespace detail

std::vector<double> Model::predict(const View& x) const {
  detail::check_shape(x, "x", info().inputs);
  std::vector<double> mean(static_cast<std::size_t>(x.rows * info().outputs));
  predict(x, {.mean = mean});
  return mean;
}

std::vector<std::string> Model::predict(const View& x, const Outputs& outputs,
                                        const PredictOptions& options) const {
  return detail::predict_all(*this, x, {outputs}, options);
}

}  // namespace gprelm
