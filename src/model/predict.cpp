#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "fail.hpp"
#include "model/one_row.hpp"
#include "model/writer.hpp"
#include "posterior/residuals.hpp"

namespace gprelm {
namespace detail {
namespace {

/// Runs body(first, part) on parts of `x` whose results, of so many values a row, stay small, and
/// which take a CPU thread about a second at most.
template <class Body>
void in_parts(Job& job, const View& x, Index row_values, double row_flops, const Body& body) {
  const Backend& backend = job.backend();
  const auto blocks = static_cast<Index>(clip(0x1p27 / row_flops, 1, 64));
  Index step =
      std::min(blocks * backend.block_rows() * backend.lanes(), (Index{1} << 24) / row_values + 1);
  step = std::min(step, x.rows);
  while (step > 1 && !job.has_room(static_cast<double>(4 * step * row_values))) step /= 2;
  for (Index first = 0; first < x.rows; first += step) {
    job.report("predicting", first, x.rows);
    body(first, x.slice(first, std::min(step, x.rows - first)));
  }
}

double row_flops(const ModelData& model, bool leverage) {
  const auto nodes = static_cast<double>(model.nodes.cols);
  const auto basis = static_cast<double>(model.kernel_rows.cols);
  const double side = basis > 0 ? basis : nodes;
  return nodes * (2 * static_cast<double>(model.nodes.rows) + 40 + 2 * basis) +
         (leverage ? side * side : 0);
}

double rough_flops(const ModelData& model, Index rows, bool leverage) {
  const double factorisation = leverage ? std::pow(model.kernel_rows.cols, 3) / 3 : 0;
  return static_cast<double>(rows) * row_flops(model, leverage) + factorisation;
}

void predict_rows(Job& job, const ModelData& model, const View& x, const Writer& writer) {
  const Outputs& out = writer.outputs();
  const Network& network = model.prepared->network;
  const Index outputs = network.outputs();
  const Posterior posterior =
      model.posterior_on(job, writer.wanted() == Wanted::leverage || !out.covariance.empty());
  const bool noise = writer.needs_noise_head();
  const Posterior head = noise ? model.prepared->head.on(job.backend()) : Posterior{};

  const Index row_values = 2 * outputs + 4 + x.cols + std::ssize(network.inputs);
  const double flops = row_flops(model, writer.wanted() == Wanted::leverage);
  in_parts(job, x, row_values, flops, [&](Index first, const View& part) {
    const Evaluation fitted = evaluate(job, network, posterior, part, writer.wanted());
    writer.write(first, fitted,
                 noise ? evaluate(job, head_network(network, head.coefficients.rows - 1), head,
                                  part, Wanted::mean)
                       : Evaluation{});
    if (out.novel.empty() && out.gradient.empty()) return;
    const HostMatrix raw = job.fetch(part);
    if (!out.novel.empty()) writer.write_novelty(first, raw.table(), fitted);
    for (Index output = 0; output < outputs && !out.gradient.empty(); ++output) {
      HostMatrix unit(outputs, 1);
      unit(output, 0) = 1;
      const View mix{
          .data = unit.values.data(), .rows = raw.cols, .cols = outputs, .col_stride = 1};
      writer.write_gradients(first, raw.table(), output,
                             gradients(job, network, posterior, raw.table(), mix).view());
    }
  });
  if (!out.covariance.empty()) writer.write_covariance(joint_leverage(job, network, posterior, x));

  // One row in a hundred is flagged by design.
  const auto novel = static_cast<Index>(std::ranges::count(out.novel, 1));
  if (novel >= 5 && 10 * novel > x.rows) {
    job.warn(
        "many rows are novel, that is unlike the training rows: do not rely on their intervals or "
        "probabilities");
  }
}

void check_inputs(Job& job, const ModelData& model, const View& x) {
  check_values(job, x, model.schema.inputs, {.missing = model.impute, .unknown_code = true});
}

}  // namespace
}  // namespace detail

std::vector<double> Model::predict(const View& x) const {
  detail::check_shape(x, "x", info().inputs);
  std::vector<double> mean(static_cast<std::size_t>(x.rows * info().outputs));
  predict(x, {.mean = mean});
  return mean;
}

std::vector<std::string> Model::predict(const View& x, const Outputs& outputs,
                                        const PredictOptions& options) const {
  using namespace detail;
  check_shape(x, "x", info().inputs);
  const Writer writer(*data_, x.rows, outputs, options);
  const std::optional<std::string> warning = writer.warning();
  if (predict_one_row(*data_, x, options.compute, writer)) {
    return warning ? std::vector{*warning} : std::vector<std::string>();
  }
  Job job(options.compute, options.progress);
  check_inputs(job, *data_, x);
  if (x.rows == 0) return {};
  if (warning) job.warn(*warning);
  job.run({rough_flops(*data_, x.rows, writer.wanted() == Wanted::leverage)},
          [&] { predict_rows(job, *data_, x, writer); });
  return job.warnings();
}

std::vector<double> Model::leave_one_out(const Rows& rows, const Compute& compute) const {
  using namespace detail;
  check_shapes(rows, schema());
  Job job(compute);
  check_weights(job, rows);
  check_inputs(job, *data_, rows.x);
  check_values(job, rows.y, schema().targets, {});
  const Network& network = data_->prepared->network;
  const Index outputs = network.outputs();
  std::vector<double> residuals(static_cast<std::size_t>(rows.x.rows * outputs));
  job.run({rough_flops(*data_, rows.x.rows, true)}, [&] {
    const Posterior posterior = data_->posterior_on(job, true);
    in_parts(
        job, rows.x, 2 * outputs + 4, row_flops(*data_, true), [&](Index first, const View& x) {
          const Residuals part = residuals_of(job, network, posterior, slice(rows, first, x.rows));
          for (Index row = 0; row < x.rows; ++row) {
            if (part.shares[row] < 1000 * least_share) {
              fail(Code::numerical,
                   "the fit passes through row {}, so rounding hides its leave-one-out residual; "
                   "use a "
                   "larger sigma, and only training rows",
                   first + row + 1);
            }
            for (Index output = 0; output < outputs; ++output) {
              residuals[(first + row) * outputs + output] =
                  part.values(output, row) / part.shares[row] / network.targets[output].gain;
            }
          }
        });
  });
  return residuals;
}

}  // namespace gprelm
