#include "model/predictor.hpp"

#include <numeric>
#include <utility>

#include "backend/cpu.hpp"
#include "data/checks.hpp"
#include "features/kernel_group.hpp"
#include "posterior/kernel_system.hpp"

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
  prepared =
      std::make_shared<const Prepared>(Prepared{rules_of(schema.inputs, input_allowance(impute)),
                                                calibration.residual_distributions(),
                                                {cpu::serial(), network.for_new_rows()},
                                                centred_noise_model(calibration.noise_model)});
}

std::optional<Kernel> Predictor::method_kernel() const {
  if (has_centres(network)) return kernel_group(network)->prior().kernel;
  return has_kernel() ? std::optional(posterior.kernel) : std::nullopt;
}

void Predictor::check_inputs(Job& job, const View& x) const {
  check_values(job, x, schema.inputs, input_allowance(impute));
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

  const std::scoped_lock lock(kernel_cache->mutex);
  Posterior& whole = kernel_cache->posteriors[backend.device()];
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
}

KernelSystem Predictor::kernel_system(Job& job, std::shared_ptr<const KernelBasis> basis) const {
  KernelSystem::require_room(job, kernel_rows.x.cols, network.width(), outputs());
  const HostMatrix no_targets(1, kernel_rows.x.cols);
  return {job, std::move(basis), no_targets.view(), kernel_rows.weights, false};
}

}  // namespace gprelm::detail
