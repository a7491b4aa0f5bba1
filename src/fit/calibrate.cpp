#include "fit/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bisect.hpp"
#include "features/kernel_group.hpp"
#include "features/ridge_group.hpp"
#include "fit/averaging.hpp"
#include "posterior/noise.hpp"
#include "posterior/primal.hpp"
#include "posterior/residuals.hpp"

namespace gprelm::detail {
namespace {

/// Encoded rows, with what a fit without each would have said of it.
struct LeftOut {
  Sample rows;
  HostMatrix outputs;
  std::vector<std::vector<double>> leverages;  ///< For each of the posterior's noises.
  std::vector<Index> noise_numbers{};          ///< As the posterior's.
  HostMatrix gains{};                          ///< See `averaging_gains`.

  [[nodiscard]] double leverage(Index output, Index row) const {
    return leverages[noise_numbers.empty() ? 0 : noise_numbers[output]][row];
  }

  /// Of the residual, over that of the noise, were the noise even.
  [[nodiscard]] double variance(Index output, Index row) const {
    return rows.counts[row] / rows.weights[row] + leverage(output, row);
  }

  [[nodiscard]] double residual(Index output, Index row) const {
    return rows.y(output, row) - outputs(output, row);
  }
};

LeftOut leave_out(Sample rows, const Residuals& residuals) {
  LeftOut result{{}, rows.y, {{}}};
  for (Index row = 0; row < rows.size(); ++row) {
    const double divisor = divisor_for_one(rows, row, residuals);
    result.leverages.front().push_back(
        residuals.leverage[row] / divisor +
        (residuals.missed_leverage.empty() ? 0 : residuals.missed_leverage[row]));
    for (Index output = 0; output < rows.y.rows; ++output) {
      result.outputs(output, row) -= residuals.values(output, row) / divisor;
    }
  }
  result.rows = std::move(rows);
  return result;
}

/// Gives the outputs that have a larger noise what a fit with that noise would have said.
void leave_out_noisier(Job& job, const Network& network, const Posterior& posterior,
                       LeftOut& left_out) {
  const Sample& rows = left_out.rows;
  left_out.noise_numbers = posterior.noise_numbers;
  for (Index number = 1; number < posterior.noises(); ++number) {
    LeftOut own = leave_out(
        rows, residuals_of(job, network, posterior.with_noise(number), rows.rows(), rows.counts));
    left_out.leverages.push_back(std::move(own.leverages.front()));
    for (Index output = 0; output < rows.y.rows; ++output) {
      if (posterior.noise_number(output) != number) continue;
      copy(job.cpu(), own.outputs.view().row_range(output, 1),
           left_out.outputs.view().row_range(output, 1));
    }
  }
}

/// A row is held out by chance, with all its repeats, so their number is capped: otherwise one
/// much-repeated row would decide every interval.
std::vector<double> influence_of(const KeptRows& kept) {
  const Index count = kept.calibration_rows;
  std::vector<double> counts(kept.rows.counts.begin(), kept.rows.counts.begin() + count);
  std::vector<double> sorted = counts;
  std::ranges::nth_element(sorted, sorted.begin() + count / 2);
  const double cap = 16 * sorted[count / 2];
  for (double& each : counts) each = std::min(each, cap);
  return counts;
}

Index largest(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

/// The mean of value(row) over the rows that `weights` covers.
template <class Value>
double weighted_mean(const std::vector<double>& weights, const Value& value) {
  double sum = 0;
  for (Index row = 0; row < std::ssize(weights); ++row) sum += weights[row] * value(row);
  return sum / std::reduce(weights.begin(), weights.end());
}

/// The size of new rows' errors over that of the calibration rows', where each of those is divided
/// by unit(row).
template <class Unit>
double averaging_factor(const LeftOut& left_out, Index output, const Unit& unit) {
  // Forests that disagree more than this do so at a few wild rows, which say little of the others.
  constexpr double most_gain = 0.25;
  double gains = 0;
  double squares = 0;
  for (Index row = 0; row < left_out.gains.cols; ++row) {
    gains += left_out.gains(output, row) / (unit(row) * unit(row));
    squares += std::pow(left_out.residual(output, row) / unit(row), 2);
  }
  return squares > 0 ? std::sqrt(1 - std::min(gains / squares, most_gain)) : 1;
}

/// The inverse temperature of least log loss. The loss is convex in it, so bisection on its slope
/// finds it.
double fit_inverse_temperature(const LeftOut& left_out, const std::vector<double>& weights) {
  const Index classes = left_out.outputs.rows;
  // One row's worth of doubt keeps it finite where no row is wrong.
  const double doubt = 1 / static_cast<double>(weights.size() + 1);
  std::vector<double> probability;
  return std::exp2(bisect(-3, 7, 30, [&](double power) {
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

/// The floor under the noise model's targets flattens its `values`. This is the factor on them that
/// makes the errors' `sizes` most likely, were they Laplace with scales in proportion to
/// exp(value).
double fit_contrast(const std::vector<double>& values, const std::vector<double>& sizes) {
  const double mean =
      std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  return bisect(0, 2, 28, [&](double contrast) {
    double slope = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      slope += (mean - values[row]) * sizes[row] * std::exp(-contrast * values[row]);
    }
    return slope;
  });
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

/// Fits the noise model, to which every row contributes, and then normalizes the calibration rows'
/// residuals by it.
void fit_noise(Job& job, const Network& network, const LeftOut& left_out,
               const std::vector<double>& factors, Calibration& result) {
  const Sample& rows = left_out.rows;
  const Index count = rows.size();
  const auto n = static_cast<double>(count);
  const Index outputs = rows.y.rows;
  const auto sizes_of = [&](Index output) {
    std::vector<double> size(static_cast<std::size_t>(count));
    for (Index row = 0; row < count; ++row) {
      size[row] =
          std::abs(left_out.residual(output, row)) / std::sqrt(left_out.variance(output, row));
    }
    return size;
  };

  // The noise model's targets: centred logarithms of the errors' sizes, with a floor for the small
  // ones.
  const std::vector<double> ones(static_cast<std::size_t>(count), 1);
  Sample sizes{rows.x, {outputs, count}, ones, ones};
  for (Index output = 0; output < outputs; ++output) {
    const std::vector<double> size = sizes_of(output);
    const double floor = 0.25 * std::reduce(size.begin(), size.end()) / n + 1e-300;
    for (Index row = 0; row < count; ++row) sizes.y(output, row) = std::log1p(size[row] / floor);
    const double mean = weighted_mean(ones, [&](Index row) { return sizes.y(output, row); });
    for (Index row = 0; row < count; ++row) sizes.y(output, row) -= mean;
  }

  const Network noise =
      noise_network(network, std::min<Index>(256, leading_ridges(network).size()));
  WholeTable source(sizes.rows());
  const PlainSystem system(job, noise, source, count);
  const Posterior posterior = scan_noise({n, n, outputs}, system.solver()).posterior;
  const HostMatrix values =
      leave_out(sizes, residuals_of(job, noise, posterior, sizes.rows())).outputs;

  HostMatrix coefficients = download(job.backend(), posterior.coefficients);
  result.noise_range = {2, outputs};
  result.normalized_residuals = {outputs, result.rows()};
  for (Index output = 0; output < outputs; ++output) {
    std::vector<double> all(ones.size());
    for (Index row = 0; row < count; ++row) all[row] = values(output, row);
    const Quantiles quantiles(all, ones);
    const double low = quantiles.at(0.005);
    const double high = quantiles.at(0.995);
    for (double& value : all) value = std::clamp(value, low, high);
    const double contrast = fit_contrast(all, sizes_of(output));
    for (Index i = 0; i < coefficients.rows; ++i) coefficients(i, output) *= contrast;
    result.noise_range(0, output) = contrast * low;
    result.noise_range(1, output) = contrast * high;
    const auto scale_at = [&](Index row) {
      return result.error_scale(output, contrast * all[row], left_out.variance(output, row));
    };
    const double factor = factors[output] * averaging_factor(left_out, output, scale_at);
    for (Index row = 0; row < result.rows(); ++row) {
      result.normalized_residuals(output, row) =
          factor * left_out.residual(output, row) / scale_at(row);
    }
  }
  result.noise_model = shared_array(std::move(coefficients));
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

}  // namespace

Sample rows_to_leave_out(const Schema& schema, const KeptRows& kept, bool has_variance) {
  return kept.rows.first(count_to_leave_out(schema, kept, has_variance));
}

double divisor_for_one(const Sample& rows, Index row, const Residuals& residuals) {
  const double part = 1 / rows.observations(row);
  return std::max(1 - part + part * residuals.divisors[row], 1e-200);
}

Calibrated calibrate(Job& job, const Blueprint& blueprint, const RowSummary& summary,
                     const Solution& solution) {
  job.report("calibrating", 0, 1);
  const Schema& schema = blueprint.schema;
  const KeptRows& kept = summary.kept;
  const Posterior& posterior = solution.posterior;
  const bool has_variance = solution.sigma > 0;
  Calibrated result{.calibration = {.influence = influence_of(kept),
                                    .mean_weight = summary.mean_weight,
                                    .novelty_bounds = novelty_bounds_of(kept, schema)},
                    .misfit = posterior.misfit};
  Calibration& calibration = result.calibration;

  const Network& raw = blueprint.network;
  const Network network = raw.encoded();
  const Sample all = kept.rows.encoded(job.cpu(), raw.inputs, raw.targets, raw.effects);
  Sample rows = all.first(count_to_leave_out(schema, kept, has_variance));
  Residuals residuals = solution.residuals ? *solution.residuals
                                           : residuals_of(job, network, posterior, rows.rows(),
                                                          rows.counts, rows.most_copies);
  if (!solution.residuals && posterior.noisier.empty() &&
      all.total_count() == static_cast<double>(summary.count) && all.size() <= network.width() &&
      std::ranges::min(residuals.divisors) < 1e-6) {
    result.misfit = refine_residuals(job, network, posterior.noise, all.rows(), residuals);
  }
  // A row's divisor is the noise times its diagonal entry in the system's inverse.
  const bool repeats = all.total_count() > static_cast<double>(all.size());
  result.smallest_eigenvalue =
      posterior.noise / (repeats ? 1 : std::ranges::max(residuals.divisors));

  LeftOut left_out = leave_out(std::move(rows), residuals);
  leave_out_noisier(job, network, posterior, left_out);
  std::vector<double> weights = calibration.influence;
  calibration.leverage_limit =
      Quantiles(std::span(left_out.leverages.front()).first(weights.size()), weights).at(0.99);
  for (Index row = 0; row < calibration.rows(); ++row) {
    weights[row] *= kept.rows.weights[row] / kept.rows.counts[row];
  }

  if (schema.classifies()) {
    // A logistic model's prior was chosen for its probabilities, so they need no other temperature.
    if (!posterior.logistic)
      calibration.inverse_temperature = fit_inverse_temperature(left_out, weights);
    result.estimated_error = {weighted_mean(weights, [&](Index row) {
      return 1 - left_out.rows.y(largest(column_of(left_out.outputs, row)), row);
    })};
    return result;
  }
  left_out.gains =
      averaging_gains(job, network, posterior, all.x.view().col_range(0, calibration.rows()));
  if (has_variance)
    fit_noise(job, network, left_out,
              process_factors(network, left_out, result.misfit, summary.observations), calibration);
  for (Index output = 0; output < network.outputs(); ++output) {
    const double squares = weighted_mean(weights, [&](Index row) {
      return left_out.residual(output, row) * left_out.residual(output, row);
    });
    const double factor = averaging_factor(left_out, output, [](Index /*row*/) { return 1.0; });
    result.estimated_error.push_back(schema.targets[output].scale *
                                     optimism_of(network, summary.observations) * factor *
                                     std::sqrt(squares));
  }
  return result;
}

}  // namespace gprelm::detail
