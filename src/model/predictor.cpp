#include "model/predictor.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/parallel.hpp"
#include "base/fail.hpp"
#include "data/checks.hpp"
#include "features/kernel_group.hpp"
#include "posterior/kernel_system.hpp"
#include "posterior/sketch.hpp"

namespace gprelm::detail {
namespace {

HostMatrix centred_noise_model(ConstMatrix coefficients) {
  HostMatrix centred(coefficients.rows, coefficients.cols);
  const Index nodes = coefficients.rows - 1;
  for (Index output = 0; output < coefficients.cols; ++output) {
    const double* first = &coefficients(0, output);
    const double mean = std::accumulate(first, first + nodes, 0.0) / static_cast<double>(nodes);
    for (Index node = 0; node < nodes; ++node) centred(node, output) = first[node] - mean;
    centred(nodes, output) = first[nodes];
  }
  return centred;
}

}  // namespace

void Predictor::prepare() {
  HostMatrix had_gaps(1, inputs());
  for (Index col = 0; col < inputs(); ++col)
    had_gaps(0, col) = schema.inputs[col].missing > 0 ? 1 : 0;
  prepared =
      std::make_shared<const Prepared>(Prepared{rules_of(schema.inputs, input_allowance(impute)),
                                                calibration.residual_distributions(),
                                                {cpu::serial(), network.for_new_rows()},
                                                centred_noise_model(calibration.noise_model),
                                                std::move(had_gaps)});
}

bool Predictor::gains_by_sketch() const {
  return posterior.form == Posterior::Form::primal && posterior.factor.rows > widest_unsketched &&
         kernel_group(network) == nullptr;
}

const Posterior& Predictor::sketch() const {
  return sketch_cache.get([&] {
    // BLAS takes 40 KB of stack for this, which the caller of a single row need not have.
    Posterior made;
    run_workers(2, [&](int worker) {
      if (worker == 1) made = sketch_of(posterior);
    });
    return made;
  });
}

double Predictor::row_flops(bool leverage) const {
  const auto nodes = static_cast<double>(network.nodes());
  const auto basis = static_cast<double>(kernel_rows.x.cols);
  const double side = basis > 0 ? basis : nodes;
  return network.row_flops() + 2 * nodes * basis + (leverage ? side * side : 0);
}

double Predictor::rough_flops(Index rows, bool leverage) const {
  const double factorisation = leverage ? std::pow(kernel_rows.x.cols, 3) / 3 : 0;
  return static_cast<double>(rows) * row_flops(leverage) + factorisation;
}

std::optional<Kernel> Predictor::method_kernel() const {
  if (has_centres(network)) return kernel_group(network)->prior().kernel;
  return has_kernel() ? std::optional(posterior.kernel) : std::nullopt;
}

void Predictor::check_inputs(Job& job, const View& x) const {
  const std::vector<Moments> seen =
      check_values(job, x, "x", schema.inputs, input_allowance(impute));
  for (std::size_t col = 0; col < seen.size(); ++col) {
    if (seen[col].count == static_cast<double>(x.rows) || schema.inputs[col].missing > 0) continue;
    return job.warn(
        fmt::format("column {:?} has a missing value, but had none in the training rows; such a "
                    "row is novel, so do not rely on its prediction",
                    schema.inputs[col].name));
  }
}

Posterior Predictor::posterior_on(Job& job, bool with_factor) const {
  Backend& backend = job.backend();
  Posterior result = posterior;
  if (!has_kernel()) {
    if (!with_factor) {
      result.factor = {};
      result.noisier.clear();
    }
    return result.on(backend);
  }

  return kernel_cache->with([&](std::map<int, Posterior>& posteriors) {
    Posterior& whole = posteriors[backend.device()];
    if (!whole.basis) {
      result = result.on(backend);
      result.basis =
          std::make_shared<KernelBasis>(job, network, kernel_rows.x.table(), has_radial_kernel());
      backend.synchronize();
      whole = result;
    }
    if (with_factor && whole.factor.empty()) {
      const Posterior solved =
          kernel_system(job, whole.basis)
              .solve(posterior.kernel, posterior.noise, posterior.relative_jitter);
      whole.factor = solved.factor;
      whole.relative_jitter = solved.relative_jitter;
    }
    return whole;
  });
}

KernelSystem Predictor::kernel_system(Job& job, std::shared_ptr<const KernelBasis> basis) const {
  KernelSystem::require_room(job, kernel_rows.x.cols, network.width(), outputs());
  const HostMatrix no_targets(1, kernel_rows.x.cols);
  return {job, std::move(basis), no_targets.view(), kernel_rows.weights, false};
}

}  // namespace gprelm::detail
