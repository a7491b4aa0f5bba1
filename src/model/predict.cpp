#include "model/predict.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/fail.hpp"
#include "data/checks.hpp"
#include "model/block_predictor.hpp"
#include "model/joint.hpp"
#include "model/model.hpp"
#include "model/one_row.hpp"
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

/// The entries of `tally` add up to the number of novel rows.
void warn_of_novelty(Job& job, ConstMatrix tally, Index rows) {
  Backend& backend = job.backend();
  const View column = View::row_major(tally.data, tally.cols, 1, backend.device());
  const Moments counts = backend.scan(column, std::array{Rule{}}, {}).columns.front();
  const Index novel = std::llround(counts.mean * counts.count);
  // One row in a hundred is flagged by design.
  if (novel >= 5 && 10 * novel > rows) {
    job.warn(
        "many rows are novel, that is unlike the training rows: do not rely on their intervals or "
        "probabilities");
  }
}

void predict_rows(Job& job, const Request& request, const View& x) {
  Backend& backend = job.backend();
  const Predictor& model = request.model();
  const Network& network = model.network;
  const Outputs& out = request.outputs();
  const bool novelty = request.wants_novelty();

  // Of the model, only what the request needs goes to the back end.
  const Posterior posterior = model.posterior_on(job, request.needs_factor());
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
               .row_flops = model.row_flops(request.needs_factor()),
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
  if (novelty) warn_of_novelty(job, tally, x.rows);
}

}  // namespace

std::vector<std::string> predict_all(const Model& model, const View& x, const AllOutputs& outputs,
                                     const PredictOptions& options) {
  const Predictor& predictor = predictor_of(model);
  check_shape(x, "x", predictor.inputs());
  const Request request(predictor, x.rows, outputs, options);
  const std::optional<std::string> warning = request.warning();
  if (predict_one_row(request, x, options.compute)) {
    return warning ? std::vector{*warning} : std::vector<std::string>();
  }
  Job job(options.compute, options.progress);
  predictor.check_inputs(job, x);
  compute_for_results(job, options.compute, outputs.device);
  if (x.rows == 0) return {};
  double bytes = bytes_of(x);
  const auto check = [&](auto array, std::string_view name) {
    check_results(job, outputs.device, array, name);
    bytes += static_cast<double>(array.size_bytes());
    return row_to_a_column(array, x.rows);
  };
  request.results(check);
  check(outputs.covariance, "outputs.covariance");
  check(outputs.draws, "outputs.draws");
  if (warning) job.warn(*warning);
  job.run(
      {.float64_flops = predictor.rough_flops(x.rows, request.needs_factor()), .host_bytes = bytes},
      [&] { predict_rows(job, request, x); });
  return job.warnings();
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
