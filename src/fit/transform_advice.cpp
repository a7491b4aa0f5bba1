#include "fit/transform_advice.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "base/method.hpp"
#include "data/prepared_rows.hpp"
#include "model/calibration.hpp"

namespace gprelm::detail {
namespace {

/// The mean score of 90% intervals about the predictions, were they equally wide on the transformed
/// scale. Each list has a value for each row, in the target's own units.
double interval_score(const std::vector<double>& truths, const std::vector<double>& predictions,
                      Transform transform) {
  constexpr double tail = 0.05;
  std::vector<double> errors(truths.size());
  for (std::size_t row = 0; row < errors.size(); ++row)
    errors[row] = transformed(transform, truths[row]) - transformed(transform, predictions[row]);
  const Quantiles quantiles(errors, std::vector<double>(errors.size(), 1));
  const double below = quantiles.at(tail);
  const double above = quantiles.at(1 - tail);
  double sum = 0;
  for (std::size_t row = 0; row < errors.size(); ++row) {
    const double centre = transformed(transform, predictions[row]);
    const double lower = untransformed(transform, centre + below);
    const double upper = untransformed(transform, centre + above);
    sum += upper - lower + std::max({lower - truths[row], truths[row] - upper, 0.0}) / tail;
  }
  return sum / static_cast<double>(errors.size());
}

bool clearly_helps(Transform transform, const LeftOut& left_out, Index output,
                   const Column& target) {
  constexpr double clearly = 0.85;
  // A lower score, relative to the target's deviation, is that of a smooth function and not of
  // noise.
  constexpr double least_score = 0.2;
  std::vector<double> truths(left_out.rows.counts.size());
  std::vector<double> predictions = truths;
  for (Index row = 0; row < left_out.rows.size(); ++row) {
    truths[row] = std::max(target.offset + target.scale * left_out.rows.y(output, row), 1e-300);
  }
  // Least squares says little of the smallest targets, and may put them below 0.
  const double floor = Quantiles(truths, left_out.rows.counts).at(0.1);
  for (Index row = 0; row < left_out.rows.size(); ++row) {
    predictions[row] =
        std::max(target.offset + target.scale * left_out.outputs(output, row), floor);
  }
  const double plain = interval_score(truths, predictions, Transform::none);
  return plain > least_score * deviation(moments_of(truths)) &&
         interval_score(truths, predictions, transform) < clearly * plain;
}

}  // namespace

std::optional<std::string> transform_advice(const Blueprint& blueprint, const Sample& kept,
                                            const LeftOut& left_out) {
  constexpr Index fewest_rows = 100;
  if (blueprint.transform != Transform::none || left_out.rows.size() < fewest_rows) return {};
  const double least = std::ranges::min(kept.y.values);
  if (least < 0) return {};
  const Transform transform = least > 0 ? Transform::log : Transform::log1p;
  for (Index output = 0; output < kept.y.rows; ++output) {
    if (!clearly_helps(transform, left_out, output, blueprint.schema.targets[output])) return {};
  }
  return fmt::format(
      "the errors grow with the target, so the transform {} would probably give better intervals",
      name_of(transform));
}

}  // namespace gprelm::detail
