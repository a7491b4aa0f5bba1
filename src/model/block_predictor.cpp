#include "model/block_predictor.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "features/ridge_group.hpp"
#include "posterior/sketch.hpp"

namespace gprelm::detail {
namespace {

Matrix row_of(Matrix matrix, Index row) {
  return matrix.empty() ? matrix : matrix.row_range(row, 1);
}

}  // namespace

Index BlockPredictor::height() const {
  const Network& network = request.model().network;
  const Index outputs = network.outputs();
  const Index for_values =
      2 * outputs + posterior.noises() + evaluation_height(posterior, request.wanted());
  const Outputs& out = request.outputs();
  const Index for_slopes = 2 * outputs + 2 * std::ssize(network.inputs);
  return std::max(
      {for_values, out.gradient.empty() ? 0 : for_slopes + gradient_height(network, posterior),
       out.deviation_gradient.empty() ? 0
                                      : for_slopes + leverage_gradient_height(network, posterior)});
}

void BlockPredictor::run(const FeatureMap& map, const Block& block, const View& x,
                         const Results& out, Matrix novel_tally) const {
  // The values come last, because the leverage is solved for in place of the features.
  if (!out.gradient.empty()) write_gradients(map, block, x, out.gradient);
  if (!out.deviation_gradient.empty())
    write_deviation_gradients(map, block, x, out.deviation_gradient);
  if (request.wants_values()) write_values(map, block, x, out, novel_tally);
}

/// What the chain rule through a transform multiplies each output's slopes by. Empty without one.
Matrix BlockPredictor::transform_slopes(Block& block) const {
  const Predictor& model = request.model();
  if (model.transform == Transform::none) return {};
  const Matrix factors = block.take(model.outputs());
  evaluate(block, posterior, factors, {});
  for (Index output = 0; output < factors.rows; ++output) {
    const Column& target = request.target(output);
    block.lane.apply({UntransformStep{factors.row_range(output, 1), model.transform, target.offset,
                                      target.scale, true}});
  }
  return factors;
}

void BlockPredictor::write_deviation_gradients(const FeatureMap& map, Block block, const View& x,
                                               Matrix out) const {
  const Network& network = request.model().network;
  const Matrix leverage = block.take(1);
  const Matrix slopes = block.take(std::ssize(network.inputs));
  const Matrix factors = transform_slopes(block);
  for (Index number = 0; number < posterior.noises(); ++number) {
    const auto step_for = [&](Index output) {
      return GradientStep{.slopes = slopes,
                          .terms = terms,
                          .scale = std::sqrt(request.unit_variance(output)),
                          .x = x,
                          .out = out.row_range(output * x.cols, x.cols),
                          .radicands = leverage,
                          .factors = row_of(factors, output)};
    };
    leverage_gradients(map, block, posterior, number, leverage, slopes);
    for (Index output = 0; output < network.outputs(); ++output) {
      if (posterior.noise_number(output) != number) continue;
      block.lane.write_outputs({step_for(output)});
    }
    // With a transform, the deviation also grows with the mean.
    for (Index output = 0; output < factors.rows; ++output) {
      if (posterior.noise_number(output) != number) continue;
      gradients(map, block, posterior, output, slopes);
      GradientStep step = step_for(output);
      step.scale *= request.target(output).scale;
      step.adds = true;
      block.lane.write_outputs({step});
    }
  }
}

void BlockPredictor::write_gradients(const FeatureMap& map, Block block, const View& x,
                                     Matrix out) const {
  Backend& lane = block.lane;
  const Network& network = request.model().network;
  const Matrix slopes = block.take(std::ssize(network.inputs));
  // A probability's gradient is the probability itself, times the inverse temperature, times its
  // logit's gradient less the mean of all the logits' under the probabilities.
  const double inverse_temperature = request.model().calibration.inverse_temperature;
  const Matrix factors =
      posterior.logistic ? block.take(network.outputs()) : transform_slopes(block);
  const Matrix mean_slopes = posterior.logistic ? block.take(slopes.rows) : Matrix{};
  if (posterior.logistic) {
    evaluate(block, posterior, factors, {});
    lane.apply({SoftmaxStep{factors, inverse_temperature, false}});
    gradients(map, block, posterior, factors, mean_slopes);
  }
  for (Index output = 0; output < network.outputs(); ++output) {
    heed_cancellation();
    gradients(map, block, posterior, output, slopes);
    if (posterior.logistic)
      lane.add(-inverse_temperature, Op::plain, mean_slopes, inverse_temperature, slopes);
    lane.write_outputs({GradientStep{.slopes = slopes,
                                     .terms = terms,
                                     .scale = request.target(output).scale,
                                     .x = x,
                                     .out = out.row_range(output * x.cols, x.cols),
                                     .factors = row_of(factors, output)}});
  }
}

Matrix BlockPredictor::log_noise_sizes(const FeatureMap& map, Block& block) const {
  const Index nodes = noise_model.rows - 1;
  const GroupBlock ridges = map.leading_part(block);
  const ConstMatrix features = ridges.features.row_range(0, nodes);
  const Matrix values = block.take(noise_model.cols);
  block.lane.gemm(1, Op::transposed, noise_model.row_range(0, nodes), Op::plain, features, 0,
                  values);

  block.lane.noise_model({.features = features,
                          .centring = block.centring,
                          .coefficients = noise_model,
                          .values = values,
                          .layer = dynamic_cast<const RidgeMap&>(map.leading_group()).nodes(),
                          .inputs = ridges.inputs});
  return values;
}

void BlockPredictor::write_values(const FeatureMap& map, Block block, const View& x,
                                  const Results& out, Matrix novel_tally) const {
  const Predictor& model = request.model();
  const bool calibrated = request.needs_noise_model();
  const Matrix noise = calibrated ? log_noise_sizes(map, block) : Matrix{};
  const Matrix means = block.take(model.outputs());
  const Matrix leverage =
      request.wanted() == Wanted::leverage ? block.take(posterior.noises()) : Matrix{};
  evaluate(block, posterior, means, leverage);
  for (Index number = 0; number < leverage.rows && !block.missed.empty(); ++number) {
    block.lane.add(1 / posterior.noise_numbered(number), Op::plain, block.missed, 1,
                   leverage.row_range(number, 1));
  }
  if (posterior.logistic)
    block.lane.apply({SoftmaxStep{means, model.calibration.inverse_temperature, false}});
  // A calibrated interval is for a new observation of average weight. The paper's is Eq. 15's.
  block.lane.write_outputs(
      {ValueStep{.means = means,
                 .leverage = leverage,
                 .log_sizes = noise,
                 .units = units,
                 .base_variance = calibrated ? 1 / model.calibration.mean_weight : 0,
                 .kernel_scale = model.kernel_rows.scale,
                 .inverse_temperature = model.calibration.inverse_temperature,
                 .logistic = posterior.logistic,
                 .leverage_limit = model.calibration.leverage_limit *
                                   (posterior.sketched ? least_likely_fraction(posterior) : 1),
                 .novelty_bounds = novelty_bounds,
                 .x = x,
                 .novel_tally = novel_tally,
                 .out = out,
                 .had_gaps = had_gaps,
                 .quantiles = quantiles,
                 .least_leverage = model.calibration.least_leverage,
                 .transform = model.transform}});
}

}  // namespace gprelm::detail
