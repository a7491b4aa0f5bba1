#include "fit/suitability.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "model/model.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {
namespace {

constexpr std::string_view refit = "fit a new model to all the rows";

void warn_of_far_inputs(Job& job, const Predictor& before, const Sample& rows) {
  constexpr double most_fraction = 0.25;
  const HostMatrix& bounds = before.calibration.novelty_bounds;
  for (Index col = 0; const Column& input : before.schema.inputs) {
    double far = 0;
    for (Index row = 0; row < rows.size(); ++row) {
      if (rows.x(col, row) < bounds(0, col) || rows.x(col, row) > bounds(1, col))
        far += rows.counts[row];
    }
    ++col;
    if (far <= most_fraction * rows.total_count() || input.scale == 0) continue;
    return job.warn(
        fmt::format("in {:.0f}% of the new rows, {:?} lies outside the values for which the "
                    "scaling and the layer were chosen; {}",
                    100 * far / rows.total_count(), input.name, refit));
  }
}

/// A layer that was chosen for few rows is simple, and its error on those says nothing of what more
/// would allow.
void warn_of_outgrown_layer(Job& job, const Model& before, const Model& after) {
  constexpr Index small_model = 300;
  constexpr Index growth = 20;
  const Index rows = before.info().rows;
  if (training_of(after, "update").recipe.layer != Layer::grown || rows >= small_model ||
      after.info().rows < growth * rows)
    return;
  job.warn(
      fmt::format("the layer was chosen for at most {} rows, and now has {}; it would probably do "
                  "much better to {}",
                  rows, after.info().rows, refit));
}

/// Each row's squared error in one target's own units, or for classes whether it is misclassified,
/// times its relative weight.
std::vector<double> losses_of(const Predictor& model, const Evaluation& fitted, const Sample& rows,
                              Index at) {
  const Column& target = model.schema.targets[at];
  const double mean_weight = rows.total_weight() / static_cast<double>(rows.size());
  std::vector<double> losses = rows.weights;
  for (Index row = 0; row < rows.size(); ++row) {
    const double truth = rows.y(at, row);
    const double error =
        model.schema.classifies()
            ? static_cast<double>(fitted.largest(0, model.outputs(), row) !=
                                  static_cast<Index>(truth))
            : untransformed(model.transform, truth) -
                  untransformed(model.transform,
                                target.offset + target.scale * fitted.mean(at, row));
    losses[row] *= error * error / mean_weight;
  }
  return losses;
}

void warn_of_larger_errors(Job& job, const Model& before, const Predictor& after,
                           const Sample& rows) {
  // The loss must have doubled, beyond three standard errors, and be more than a trifle.
  constexpr double trifle = 0.02;
  const Evaluation fitted = evaluate(job, after.network.for_new_rows(),
                                     after.posterior_on(job, false), rows.x.table(), Wanted::mean);
  const bool classes = after.schema.classifies();
  for (Index at = 0; at < rows.y.rows; ++at) {
    const Moments loss = moments_of(losses_of(after, fitted, rows, at));
    const double at_least = loss.mean - 3 * std::sqrt(loss.squared_deviations) / loss.count;
    const double earlier = before.info().estimated_error[at];
    const Column& target = after.schema.targets[at];
    const double spread = target.scale * untransformed_slope(after.transform, target.offset);
    if (at_least <=
        (classes ? 2 * earlier + trifle : 2 * earlier * earlier + std::pow(trifle * spread, 2)))
      continue;
    return job.warn(fmt::format(
        "the error on the new rows is {:.3g}, against {:.3g} before, so they do not suit the layer "
        "or contradict the earlier rows; {}, or if the data drifts, use forget",
        classes ? loss.mean : std::sqrt(loss.mean), earlier, refit));
  }
}

}  // namespace

void warn_of_ignored_inputs(Job& job, const Schema& schema, const std::vector<Moments>& inputs) {
  for (std::size_t col = 0; col < inputs.size(); ++col) {
    const Column& input = schema.inputs[col];
    const Moments& seen = inputs[col];
    if (input.scale != 0 || seen.count == 0 ||
        (seen.low == input.offset && seen.high == input.offset))
      continue;
    return job.warn(
        fmt::format("{:?} was constant in the first fit, so the model ignores the other values "
                    "that it has in the new rows; {}",
                    input.name, refit));
  }
}

void warn_if_unsuited(Job& job, const Model& before, const Model& after, const Sample& rows) {
  constexpr Index fewest_rows = 20;
  constexpr Index most_rows_judged = 2048;
  if (rows.size() < fewest_rows) return;
  warn_of_outgrown_layer(job, before, after);
  warn_of_far_inputs(job, predictor_of(before), rows);
  job.run({}, [&] {
    warn_of_larger_errors(job, before, predictor_of(after), rows.first(most_rows_judged));
  });
}

}  // namespace gprelm::detail
