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
#include "posterior/residuals.hpp"

namespace gprelm {
namespace detail {
namespace {

double row_flops(const Predictor& model, bool leverage) {
  const auto nodes = static_cast<double>(model.network.nodes());
  const auto basis = static_cast<double>(model.kernel_rows.x.cols);
  const double side = basis > 0 ? basis : nodes;
  return model.network.row_flops() + 2 * nodes * basis + (leverage ? side * side : 0);
}

double rough_flops(const Predictor& model, Index rows, bool leverage) {
  const double factorisation = leverage ? std::pow(model.kernel_rows.x.cols, 3) / 3 : 0;
  return static_cast<double>(rows) * row_flops(model, leverage) + factorisation;
}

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

/// For the outputs whose noise has this number, and the rows from `first`.
void write_left_out(const Network& network, const Posterior& posterior, Index number,
                    const Residuals& part, Index first, std::span<double> residuals) {
  const Index outputs = network.outputs();
  for (Index row = 0; row < part.values.cols; ++row) {
    if (part.divisors[row] < 1000 * least_divisor) {
      fail(Code::numerical,
           "the fit passes through row {}, so rounding hides its leave-one-out residual; use a "
           "larger sigma, and only training rows",
           first + row + 1);
    }
    for (Index output = 0; output < outputs; ++output) {
      if (posterior.noise_number(output) != number) continue;
      residuals[(first + row) * outputs + output] =
          part.values(output, row) / part.divisors[row] / network.targets[output].gain;
    }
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
  const BlockPredictor predictor{request, posterior, units.get(), terms.get(), noise_model, bounds};

  std::optional<JointPrediction> joint;
  if (request.wants_joint()) joint.emplace(job, request, posterior, x.rows);
  Parts parts(job, x,
              {.results_device = out.device,
               .result_values = result_values(request, x.rows),
               .row_flops = row_flops(model, request.needs_factor()),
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
  job.run({.float64_flops = rough_flops(predictor, x.rows, request.needs_factor()),
           .host_bytes = bytes},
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

std::vector<double> Model::leave_one_out(const Rows& rows, const Compute& compute) const {
  using namespace detail;
  const Predictor& model = predictor_of(*this);
  const TrainingState& training = training_of(*this, "leave_one_out");
  check_shapes(rows, schema());
  Job job(compute);
  check_weights(job, rows);
  model.check_inputs(job, rows.x);
  check_values(job, rows.y, schema().targets, {});
  const Network& network = model.network;
  const Index outputs = network.outputs();
  std::vector<double> residuals(static_cast<std::size_t>(rows.x.rows * outputs));
  const Workload workload{.float64_flops = rough_flops(model, rows.x.rows, true),
                          .host_bytes = bytes_of(rows.x) + 2 * bytes_of(rows.y)};
  job.run(workload, [&] {
    Posterior posterior = model.posterior_on(job, true);
    posterior.gram_factor.rounded = training.gram_factor.rounded;
    const Index step = rows_in_a_part(job, rows.x.rows, 2 * outputs + 4, row_flops(model, true));
    for (Index first = 0; first < rows.x.rows; first += step) {
      const Index count = std::min(step, rows.x.rows - first);
      for (Index number = 0; number < posterior.noises(); ++number) {
        const Residuals part =
            residuals_of(job, network, posterior.with_noise(number), slice(rows, first, count));
        write_left_out(network, posterior, number, part, first, residuals);
      }
    }
  });
  return residuals;
}

}  // namespace gprelm
