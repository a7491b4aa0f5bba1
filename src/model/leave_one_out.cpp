// The leave-one-out residuals of the caller's training rows.

#include <algorithm>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "data/callers_rows.hpp"
#include "data/checks.hpp"
#include "data/prepared_rows.hpp"
#include "model/model.hpp"
#include "model/parts.hpp"
#include "posterior/residuals.hpp"

namespace gprelm {
namespace detail {
namespace {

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

}  // namespace
}  // namespace detail

std::vector<double> Model::leave_one_out(const Rows& given, const Compute& compute,
                                         const ProgressCallback& progress) const {
  using namespace detail;
  const Call call(progress);
  const Rows rows = with_strides(given);
  const Predictor& model = predictor_of(*this);
  const TrainingState& training = training_of(*this, "leave_one_out");
  check_shapes(rows, schema());
  Job job(compute);
  check_weights(job, rows);
  model.check_inputs(job, rows.x);
  check_values(job, rows.y, "y", schema().targets, {});
  const Network& network = model.network;
  const Index outputs = network.outputs();
  std::vector<double> residuals(static_cast<std::size_t>(rows.x.rows * outputs));
  const Workload workload{.float64_flops = model.rough_flops(rows.x.rows, true),
                          .host_bytes = bytes_of(rows.x) + 2 * bytes_of(rows.y)};
  job.run(workload, [&] {
    Posterior posterior = model.posterior_on(job, true);
    posterior.gram_factor.rounded = training.gram_factor.rounded;
    const Index step = rows_in_a_part(job, rows.x.rows, 2 * outputs + 4, model.row_flops(true));
    WholeTable table(rows);
    PreparedRows source(
        job, table,
        {.transform = model.transform, .time_block = training.recipe.structure.time_block});
    source.rewind();
    Index done = 0;
    while (const std::optional<Rows> chunk = source.next()) {
      for (Index first = 0; first < chunk->x.rows; first += step) {
        const Rows part = slice(*chunk, first, std::min(step, chunk->x.rows - first));
        for (Index number = 0; number < posterior.noises(); ++number) {
          write_left_out(network, posterior, number,
                         residuals_of(job, network, posterior.with_noise(number), part),
                         done + first, residuals);
        }
      }
      done += chunk->x.rows;
    }
  });
  if (model.transform == Transform::none) return residuals;
  const HostMatrix targets = job.fetch(rows.y);
  for (std::size_t at = 0; const double target : targets.values) {
    residuals[at] = target - untransformed(model.transform,
                                           transformed(model.transform, target) - residuals[at]);
    ++at;
  }
  return residuals;
}

}  // namespace gprelm
