#include "fit/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "backend/steps.hpp"
#include "base/bisect.hpp"
#include "features/kernel_group.hpp"
#include "fit/averaging.hpp"
#include "fit/noise_model.hpp"
#include "fit/transform_advice.hpp"

namespace gprelm::detail {
namespace {

/// Of the first `count` rows. A row is held out by chance, with all its repeats, so their number is
/// capped: otherwise one much-repeated row would decide every interval.
std::vector<double> influence_of(const Sample& rows, Index count) {
  std::vector<double> counts(rows.counts.begin(), rows.counts.begin() + count);
  const double cap = most_relative_copies * median_of(counts);
  for (double& each : counts) each = std::min(each, cap);
  return counts;
}

Index largest(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

/// The inverse temperature of least log loss. The loss is convex in it, so bisection on its slope
/// finds it.
double fit_inverse_temperature(const LeftOut& left_out, const std::vector<double>& weights,
                               bool logistic) {
  const Index classes = left_out.outputs.rows;
  // One row's worth of doubt keeps it finite where no row is wrong. A logistic model's prior has
  // done that, and was chosen for its probabilities, so those are only ever made less sure.
  const double doubt = logistic ? 0 : 1 / static_cast<double>(weights.size() + 1);
  std::vector<double> probability;
  return std::exp2(bisect(-3, logistic ? 0 : 7, 30, [&](double power) {
    return weighted_mean(weights, [&](Index row) {
      const auto outputs = column_of(left_out.outputs, row);
      probability.assign(outputs.begin(), outputs.end());
      softmax(std::exp2(power), probability);
      double sum = 0;
      for (Index c = 0; c < classes; ++c) {
        const double target =
            std::lerp(left_out.rows.y(c, row), 1 / static_cast<double>(classes), doubt);
        sum += (probability[c] - target) * outputs[c];
      }
      return sum;
    });
  }));
}

/// For each output, the factor on its normalized residuals. A few leave-one-out errors of a process
/// are strongly correlated, and can all be small by chance. So where they are smaller than its
/// marginal likelihood expects, that has a say too, which fades as the rows grow.
std::vector<double> process_factors(const Network& network, const LeftOut& left_out,
                                    const std::vector<double>& misfit, double observations) {
  constexpr double likelihood_rows = 200;
  std::vector<double> factors(misfit.size(), 1);
  if (!has_process(network)) return factors;
  const Sample& rows = left_out.rows;
  for (Index output = 0; output < std::ssize(factors); ++output) {
    const double seen = weighted_mean(rows.counts, [&](Index row) {
      return std::pow(left_out.residual(output, row), 2) / left_out.variance(output, row);
    });
    const double shortfall = seen > 0 ? std::max(misfit[output] / observations / seen, 1.0) : 1;
    factors[output] =
        std::sqrt(widening_of(network, observations) *
                  std::pow(shortfall, likelihood_rows / (likelihood_rows + observations)));
  }
  return factors;
}

/// Sigmoids saturate, so leverage alone misses some rows that lie far outside the data.
HostMatrix novelty_bounds_of(const KeptRows& kept, const Schema& schema) {
  // The range of a few rows understates that of their kind.
  const double margin = std::max(0.2, 30 / static_cast<double>(kept.rows.size()));
  HostMatrix bounds = kept.range;
  for (Index col = 0; col < bounds.cols; ++col) {
    if (bounds(0, col) > bounds(1, col))
      bounds(0, col) = bounds(1, col) = 0;  // No row had a value.
    const bool number = schema.inputs[col].categories.empty();
    const double reach = number ? margin * (bounds(1, col) - bounds(0, col)) : 0;
    bounds(0, col) -= reach;
    bounds(1, col) += reach;
  }
  return bounds;
}

/// How many of the kept rows, from the first, need their leave-one-out residuals.
Index count_to_leave_out(const Schema& schema, const KeptRows& kept, bool has_variance) {
  return has_noise_model(schema, has_variance) ? kept.rows.size() : kept.calibration_rows;
}

Sample encoded_by(Job& job, const Network& network, const Sample& rows) {
  return rows.encoded(job.cpu(), network.inputs, network.targets, network.effects);
}

/// It also sets the misfit and the smallest eigenvalue in `result`.
LeftOut leave_kept_rows_out(Job& job, const Blueprint& blueprint, const RowSummary& summary,
                            const Solution& solution, Calibrated& result) {
  const Posterior& posterior = solution.posterior;
  const Network network = blueprint.network.encoded();
  const Sample all = encoded_by(job, blueprint.network, summary.kept.rows);
  Sample rows = all.first(count_to_leave_out(blueprint.schema, summary.kept, solution.sigma > 0));
  Residuals residuals = solution.residuals ? *solution.residuals
                                           : residuals_of(job, network, posterior, rows.rows(),
                                                          rows.counts, rows.most_copies);
  if (!solution.residuals && posterior.noisier.empty() && summary.all_kept() &&
      all.size() <= network.width() && std::ranges::min(residuals.divisors) < 1e-6) {
    result.misfit = refine_residuals(job, network, posterior.noise, all.rows(), residuals);
  }
  // A row's divisor is the noise times its diagonal entry in the system's inverse.
  const bool repeats = all.total_count() > static_cast<double>(all.size());
  result.smallest_eigenvalue =
      posterior.noise / (repeats ? 1 : std::ranges::max(residuals.divisors));
  return leave_out(job, network, posterior, std::move(rows), residuals);
}

/// Makes the common rows calibration rows, with the influence that their frequency gives them.
/// That they helped to shape the layer does no harm, for one of their copies made no difference.
void add_common_rows(const RowSummary& summary, const LeftOut& common, LeftOut& left_out,
                     std::vector<double>& influence) {
  const std::vector<double> common_keys = keys_of(summary.kept.common, 0);
  const std::set<double> is_common(common_keys.begin(), common_keys.end());
  const std::vector<double> keys = keys_of(summary.kept.rows, 0);
  const std::vector<double> before = std::exchange(influence, {});
  LeftOut all;
  for (Index row = 0; row < std::ssize(before); ++row) {
    if (is_common.contains(keys[row])) continue;
    all.append(left_out, row);
    influence.push_back(before[row]);
  }
  const double ordinary = std::reduce(influence.begin(), influence.end());
  const double sampled =
      (ordinary + 1) / std::max(summary.count - common.rows.total_count() + 1, ordinary + 1);
  for (Index row = 0; row < common.rows.size(); ++row) {
    all.append(common, row);
    influence.push_back(std::max(1.0, std::round(sampled * common.rows.counts[row])));
  }
  for (Index row = std::ssize(before); row < left_out.rows.size(); ++row) {
    if (!is_common.contains(keys[row])) all.append(left_out, row);
  }
  left_out = std::move(all);
}

LeftOut as_left_out(Job& job, const Blueprint& blueprint, const Forecasts& forecasts,
                    double leverage) {
  const Network& network = blueprint.network;
  LeftOut result{forecasts.rows.encoded(job.cpu(), network.inputs, network.targets,
                                        network.for_new_rows().effects),
                 forecasts.outputs,
                 {std::vector(forecasts.rows.counts.size(), leverage)}};
  if (!blueprint.schema.classifies())
    job.cpu().encode(forecasts.outputs.table(), network.targets.data(), {}, result.outputs.view());
  return result;
}

/// Forecasts grow old where updates bring no new groups. No new group is easier than a row that is
/// left out singly, so where those rows' errors have clearly become the larger, the forecasts'
/// follow.
void keep_up_with(const LeftOut& singly, LeftOut& forecasts) {
  constexpr double clearly = 1.25;
  for (Index output = 0; output < forecasts.outputs.rows; ++output) {
    const auto size_of = [&](const LeftOut& of) {
      return weighted_mean(of.rows.weights,
                           [&](Index row) { return std::abs(of.residual(output, row)); });
    };
    const double ratio = size_of(singly) / (size_of(forecasts) + 1e-100);
    for (Index row = 0; row < forecasts.rows.size() && ratio > clearly; ++row) {
      forecasts.outputs(output, row) =
          forecasts.rows.y(output, row) - ratio * forecasts.residual(output, row);
    }
  }
}

/// Under drift, forecasts err to one side. That may go on, or the model may have caught up. So the
/// tail on that side stays, and the other moves to where it would be without the bias.
void allow_drift_to_stop(HostMatrix& residuals) {
  std::vector<Index> order(static_cast<std::size_t>(residuals.cols));
  for (Index output = 0; output < residuals.rows; ++output) {
    const double bias = summarise(residuals.table(), {}, output, 0, residuals.cols, 1).mean;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index row) { return -bias * residuals(output, row); });
    for (double rank = 0; const Index row : order)
      residuals(output, row) -= bias * rank++ / static_cast<double>(residuals.cols);
  }
}

/// A common row may widen the intervals, but not narrow them: if most of a table is one easy row,
/// they must still hold for the others.
void cap_quiet_rows(const LeftOut& left_out, std::vector<double>& influence) {
  const double cap = most_relative_copies * median_of(influence);
  if (std::ranges::max(influence) <= cap) return;
  std::vector<double> sizes(influence.size());
  for (Index output = 0; output < left_out.outputs.rows; ++output) {
    for (Index row = 0; row < std::ssize(sizes); ++row)
      sizes[row] += std::pow(left_out.residual(output, row), 2) / left_out.variance(output, row);
  }
  const double usual = moments_of(sizes).mean;
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    if (sizes[row] < usual) influence[row] = std::min(influence[row], cap);
  }
}

/// The root mean square error of the rows that `weights` covers.
double error_in_own_units(const Blueprint& blueprint, const LeftOut& left_out, Index output,
                          const std::vector<double>& weights) {
  const Column& target = blueprint.schema.targets[output];
  const auto restored = [&](double value) {
    return untransformed(blueprint.transform, target.offset + target.scale * value);
  };
  // Without a transform the offset cancels, and would only cost digits.
  const bool plain = blueprint.transform == Transform::none;
  return (plain ? target.scale : 1) * std::sqrt(weighted_mean(weights, [&](Index row) {
           return std::pow(plain ? left_out.residual(output, row)
                                 : restored(left_out.rows.y(output, row)) -
                                       restored(left_out.outputs(output, row)),
                           2);
         }));
}

}  // namespace

Sample rows_to_leave_out(const Schema& schema, const KeptRows& kept, bool has_variance) {
  return kept.rows.first(count_to_leave_out(schema, kept, has_variance));
}

Calibrated calibrate(Job& job, const Blueprint& blueprint, const RowSummary& summary,
                     const Solution& solution) {
  report_progress("calibrating", 0, 1);
  const Schema& schema = blueprint.schema;
  const Posterior& posterior = solution.posterior;
  const Network network = blueprint.network.encoded();
  Calibrated result{
      .calibration = {.influence = influence_of(summary.kept.rows, summary.kept.calibration_rows),
                      .mean_weight = summary.mean_weight,
                      .novelty_bounds = novelty_bounds_of(summary.kept, schema)},
      .misfit = posterior.misfit};
  Calibration& calibration = result.calibration;
  std::vector<double>& influence = calibration.influence;

  LeftOut left_out = leave_kept_rows_out(job, blueprint, summary, solution, result);
  calibration.leverage_limit =
      Quantiles(std::span(left_out.leverages.front()).first(influence.size()), influence).at(0.99);
  const bool forecast = summary.forecasts.rows.size() > 0;
  if (summary.kept.common.size() > 0) {
    const Sample common = encoded_by(job, blueprint.network, summary.kept.common);
    add_common_rows(summary,
                    leave_out(job, network, posterior, common,
                              residuals_of(job, network, posterior, common.rows(), common.counts,
                                           common.most_copies)),
                    left_out, influence);
  }
  if (forecast) {
    calibration.least_leverage = calibration.leverage_limit *= summary.forecasts.leverage_ratio;
    const LeftOut singly = std::exchange(
        left_out, as_left_out(job, blueprint, summary.forecasts, calibration.least_leverage));
    if (!schema.classifies()) keep_up_with(singly, left_out);
    influence = influence_of(left_out.rows, left_out.rows.size());
  }
  std::vector<double> weights = influence;
  for (Index row = 0; row < calibration.rows(); ++row) weights[row] *= left_out.rows.precision(row);

  if (schema.classifies()) {
    // A logistic model's prior was chosen for its probabilities, so they need no other temperature
    // unless its forecasts prove them too sure.
    if (!posterior.logistic || forecast) {
      calibration.inverse_temperature =
          fit_inverse_temperature(left_out, weights, posterior.logistic);
    }
    result.estimated_error = {weighted_mean(weights, [&](Index row) {
      return 1 - left_out.rows.y(largest(column_of(left_out.outputs, row)), row);
    })};
    return result;
  }
  // A forecast is of all the forests together already.
  if (!forecast)
    left_out.gains = averaging_gains(job, network, posterior,
                                     left_out.rows.x.view().col_range(0, calibration.rows()));
  if (solution.sigma > 0) {
    cap_quiet_rows(left_out, influence);
    fit_noise(job, network, left_out,
              process_factors(network, left_out, result.misfit, summary.observations), forecast,
              calibration);
    if (blueprint.recipe.structure.times) allow_drift_to_stop(calibration.normalized_residuals);
    result.advice = transform_advice(blueprint, summary.kept.rows, left_out);
  }
  for (Index output = 0; output < network.outputs(); ++output) {
    const double factor = averaging_factor(left_out, output, [](Index /*row*/) { return 1.0; });
    result.estimated_error.push_back(optimism_of(network, summary.observations) * factor *
                                     error_in_own_units(blueprint, left_out, output, weights));
  }
  return result;
}

}  // namespace gprelm::detail
