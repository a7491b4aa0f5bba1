#include "model/one_row.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <memory_resource>

#include "backend/cpu.hpp"
#include "model/block_predictor.hpp"
#include "model/destination.hpp"

namespace gprelm::detail {
namespace {

bool suits(const Predictor& model, const View& x, const Compute& compute) {
  if (x.rows != 1 || x.device != host || model.has_kernel() ||
      (compute.device != "auto" && compute.device != "cpu") || compute.memory < 0 ||
      compute.threads < 0 || compute.threads > cpu::most_threads) {
    return false;
  }
  for (Index col = 0; col < x.cols; ++col) {
    const double value = element(x, 0, col);
    if (!model.prepared->rules[col].allows(value)) return false;
    if (std::isnan(value) && model.prepared->had_gaps(0, col) == 0) return false;
  }
  return true;
}

}  // namespace

bool predict_one_row(const Request& request, const View& x, const Compute& compute) {
  const Predictor& model = request.model();
  const Outputs& out = request.outputs();
  if (request.wants_joint() || out.device != host || !suits(model, x, compute)) return false;
  const Predictor::Prepared& prepared = *model.prepared;

  // This holds a layer of 3,000 nodes. A larger one comes from the heap, at no cost to speak of.
  std::array<std::byte, std::size_t{1} << 16U> stack;  // NOLINT(*-member-init)
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<OutputUnits> units(static_cast<std::size_t>(model.outputs()), &memory);
  request.find_units(units);
  const Index count = request.quantile_count();
  std::pmr::vector<double> factors(static_cast<std::size_t>(count * model.outputs()), &memory);
  const Matrix quantiles{factors.data(), count, model.outputs(), count};
  request.find_quantiles(quantiles);
  const BlockPredictor predictor{.request = request,
                                 .posterior = model.posterior,
                                 .units = units.data(),
                                 .terms = model.network.inputs.data(),
                                 .noise_model = prepared.noise_model.view(),
                                 .novelty_bounds = model.calibration.novelty_bounds.view(),
                                 .had_gaps = prepared.had_gaps.view(),
                                 .quantiles = quantiles};

  const Index height = FeatureMap::fill_height(model.network) + predictor.height();
  const auto bytes = static_cast<std::size_t>(Block::room(height, 1) * bytes_per_value);
  Block block{cpu::serial(), 1, static_cast<double*>(memory.allocate(bytes, 64))};
  prepared.map.fill({.x = x}, block);
  predictor.run(prepared.map, block, x, request.results([](auto array, std::string_view /*name*/) {
    return row_to_a_column(array, 1);
  }));
  return true;
}

}  // namespace gprelm::detail
