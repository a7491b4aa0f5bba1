#include "model/data.hpp"

#include <numeric>
#include <utility>

#include "backend/cpu.hpp"
#include "data/checks.hpp"
#include "data/encoding.hpp"
#include "posterior/kernel_system.hpp"

namespace gprelm {
namespace detail {
namespace {

HostMatrix centred_noise_model(ConstMatrix head) {
  HostMatrix centred(head.rows, head.cols);
  const Index nodes = head.rows - 1;
  for (Index output = 0; output < head.cols; ++output) {
    const double* first = &head(0, output);
    const double mean = std::accumulate(first, first + nodes, 0.0) / static_cast<double>(nodes);
    for (Index node = 0; node < nodes; ++node) centred(node, output) = first[node] - mean;
    centred(nodes, output) = first[nodes];
  }
  return centred;
}

}  // namespace

Network ModelData::network() const {
  Network network{input_terms(schema, layer(), tail_scales), nodes.view(), target_terms(schema),
                  method == Method::correlation ? Features::correlation : Features::hidden};
  for (const HostMatrix& layer : stack) network.stack.push_back(layer.view());
  return network;
}

double ModelData::layer_flops() const {
  return static_cast<double>(nodes.cols) * (2 * static_cast<double>(nodes.rows) + 40);
}

void ModelData::check_inputs(Job& job, const View& x) const {
  check_values(job, x, schema.inputs, {.missing = impute, .unknown_code = true});
}

Posterior ModelData::posterior_on(Job& job, bool with_factor) const {
  Backend& backend = job.backend();
  Posterior result = posterior;
  if (posterior.form != Posterior::Form::kernel) {
    if (!with_factor) result.factor = {};
    return result.on(backend);
  }

  const std::scoped_lock lock(rebuilt->mutex);
  Posterior& whole = rebuilt->posteriors[backend.device()];
  if (!whole.basis) {
    result = result.on(backend);
    result.basis = std::make_shared<KernelBasis>(job, prepared->network, kernel_rows.table(),
                                                 method == Method::rbf);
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

KernelSystem ModelData::kernel_system(Job& job, std::shared_ptr<const KernelBasis> basis) const {
  KernelSystem::require_room(job, kernel_rows.cols, prepared->network);
  const HostMatrix no_targets(1, kernel_rows.cols);
  return {job, std::move(basis), no_targets.view(), kernel_weights, false};
}

Model ModelData::wrap(ModelData data) {
  const auto model = std::make_shared<ModelData>(std::move(data));
  const Network network = model->network();
  const Calibration& calibration = model->calibration;
  Prepared prepared{
      network,
      rules_of(model->schema.inputs, {.missing = model->impute, .unknown_code = true}),
      calibration.residual_distributions(),
      {cpu::serial(), network.with_targets({})},
      centred_noise_model(calibration.head)};
  model->prepared = std::make_shared<const Prepared>(std::move(prepared));
  return Model(model);
}

}  // namespace detail

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

const Schema& Model::schema() const { return data_->schema; }
const Info& Model::info() const { return data_->info; }

}  // namespace gprelm
