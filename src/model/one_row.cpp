#include "model/one_row.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory_resource>

#include "cpu/cpu.hpp"

namespace gprelm::detail {
namespace {

bool suits(const ModelData& model, const View& x, const Compute& compute) {
  if (x.rows != 1 || x.device != host || model.posterior.form == Posterior::Form::kernel ||
      (compute.device != "auto" && compute.device != "cpu") || compute.memory < 0 ||
      compute.threads < 0 || compute.threads > cpu::most_threads) {
    return false;
  }
  for (Index col = 0; col < x.cols; ++col) {
    if (!model.prepared->rules[col].allows(element(x, 0, col))) return false;
  }
  return true;
}

}  // namespace

bool predict_one_row(const ModelData& model, const View& x, const Compute& compute,
                     const Writer& writer) {
  const Outputs& out = writer.outputs();
  if (!out.covariance.empty() || !suits(model, x, compute)) return false;
  const ModelData::Prepared& prepared = *model.prepared;
  const Network& network = prepared.network;
  const Posterior& posterior = model.posterior;
  const Index outputs = network.outputs();
  const Index inputs = std::ssize(network.inputs);

  // This holds a layer of 3,000 nodes. A larger one comes from the heap, at no cost to speak of.
  std::array<std::byte, std::size_t{1} << 16U> stack;  // NOLINT(*-member-init)
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  const Index height =
      FeatureMap::fill_height(network) + 3 * outputs + 4 + inputs +
      std::max(gradient_height(network, posterior), evaluation_height(posterior, writer.wanted()));
  const auto bytes = static_cast<std::size_t>(Block::room(height, 1) * bytes_per_value);
  Block block{cpu::serial(), 1, static_cast<double*>(memory.allocate(bytes, 64))};

  const Matrix noise = block.take(outputs + 1);
  if (writer.needs_noise_head()) {
    Block head = block;
    prepared.head_map->fill({.x = x}, head);
    evaluate(head, prepared.head, Wanted::mean, noise);
  }
  const Matrix values = block.take(outputs + 2);
  const Matrix mix = block.take(outputs);
  const Matrix slopes = block.take(inputs);
  prepared.map.fill({.x = x}, block);
  for (Index output = 0; output < outputs && !out.gradient.empty(); ++output) {
    for (Index other = 0; other < outputs; ++other) mix(other, 0) = other == output ? 1 : 0;
    gradients(prepared.map, block, posterior, mix, slopes);
    writer.write_gradients(0, x, output, slopes);
  }
  evaluate(block, posterior, writer.wanted(), values);
  const Evaluation fitted{{values, nullptr}, outputs};
  writer.write(0, fitted, {{noise, nullptr}, outputs});
  if (!out.novel.empty()) writer.write_novelty(0, x, fitted);
  return true;
}

}  // namespace gprelm::detail
