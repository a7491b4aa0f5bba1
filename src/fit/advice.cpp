#include "fit/advice.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backend/cpu.hpp"
#include "base/fail.hpp"
#include "base/method.hpp"
#include "data/prepared_rows.hpp"
#include "model/calibration.hpp"

namespace gprelm::detail {
namespace {

/// By how much the same predictions' errors would be more likely, for each row, as normal errors in
/// the transformed target than in the target itself.
double likelihood_gain(const LeftOut& left_out, Index output, const Column& target, double least,
                       Transform transform) {
  double squares = 1e-300;
  double transformed_squares = 1e-300;
  double slopes = 0;
  for (Index row = 0; row < left_out.rows.size(); ++row) {
    const double truth =
        std::max(target.offset + target.scale * left_out.rows.y(output, row), least);
    const double said =
        std::max(target.offset + target.scale * left_out.outputs(output, row), least);
    squares += std::pow(truth - said, 2);
    transformed_squares +=
        std::pow(transformed(transform, truth) - transformed(transform, said), 2);
    slopes += transformed(transform, truth);
  }
  return 0.5 * std::log(squares / transformed_squares) -
         slopes / static_cast<double>(left_out.rows.size());
}

std::optional<std::string> transform_advice(const Blueprint& blueprint, const Sample& kept,
                                            const LeftOut& left_out) {
  constexpr double clear_gain = 0.2;
  constexpr Index fewest_rows = 100;
  // Smaller errors, relative to the target's spread, are those of a smooth function and not noise.
  constexpr double least_error = 0.05;
  if (blueprint.transform != Transform::none || left_out.rows.size() < fewest_rows) return {};
  const double least = std::ranges::min(kept.y.values);
  if (least < 0) return {};
  const Transform transform = least > 0 ? Transform::log : Transform::log1p;
  for (Index output = 0; output < kept.y.rows; ++output) {
    const Column& target = blueprint.schema.targets[output];
    const Moments values = summarise(kept.y.table(), {}, output, 0, kept.size(), 1);
    const double squares = weighted_mean(left_out.rows.counts, [&](Index row) {
      return std::pow(left_out.residual(output, row), 2);
    });
    // Mostly zeros would make any squeezing of the rest look like a gain.
    const auto lowest = std::ranges::count(
        download(cpu::serial(), kept.y.view().row_range(output, 1)).values, values.low);
    if (2 * lowest > kept.size() ||
        target.scale * std::sqrt(squares) < least_error * deviation(values) ||
        likelihood_gain(left_out, output, target, values.low, transform) < clear_gain)
      return {};
  }
  return fmt::format(
      "the errors grow with the target, so the transform {} would probably give better intervals",
      name_of(transform));
}

/// Weights that say how much a row matters, and not how precise it is, mislead the intervals if
/// most rows are light.
std::optional<std::string> weight_advice(const LeftOut& left_out) {
  constexpr double light_weight = 0.01;
  const Sample& rows = left_out.rows;
  std::vector<double> precisions(rows.counts.size());
  for (Index row = 0; row < rows.size(); ++row) precisions[row] = rows.precision(row);
  const double typical = Quantiles(precisions, rows.weights).at(0.5);
  std::vector<double> light;
  std::vector<double> heavy;
  for (Index row = 0; row < rows.size(); ++row) {
    const double size = std::abs(left_out.residual(0, row)) / std::sqrt(left_out.variance(0, row));
    (precisions[row] < light_weight * typical ? light : heavy).push_back(size);
  }
  if (light.size() <= heavy.size() || heavy.size() < 3 ||
      median_of(light) >= 0.2 * median_of(heavy))
    return {};
  return "a weight is a precision, but the light rows are far less noisy than their weights say, "
         "so do not rely on the intervals; "
         "leave those rows out, or use forget to fade old ones";
}

}  // namespace

std::vector<std::string> advice_from(const Blueprint& blueprint, const Sample& kept,
                                     const LeftOut& left_out) {
  std::vector<std::string> all;
  for (const auto& text : {transform_advice(blueprint, kept, left_out), weight_advice(left_out)}) {
    if (text) all.push_back(*text);
  }
  return all;
}

}  // namespace gprelm::detail
