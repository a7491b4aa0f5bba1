#include "fit/noise_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/bisect.hpp"
#include "data/common_rows.hpp"
#include "data/group_folds.hpp"
#include "features/ridge_group.hpp"
#include "posterior/cross_fit.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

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

struct FittedSizes {
  HostMatrix coefficients;
  HostMatrix values;  ///< At each row, of the fit without it or without its group.
};

FittedSizes fit_sizes(Job& job, const Network& noise, const Sample& sizes, bool grouped) {
  WholeTable source(sizes.rows());
  const PlainSystem system(job, noise, source, sizes.size());
  if (const GroupFolds groups(grouped ? sizes : Sample{}, 5, 0); groups.count() > 1) {
    std::vector<Index> folds(sizes.counts.size());
    for (Index row = 0; row < sizes.size(); ++row) folds[row] = groups.of(sizes.group(row));
    CrossFit found = cross_fit(job, noise, sizes, folds, groups.count());
    return {download(job.backend(), system.solve(found.noise).coefficients),
            std::move(found.outputs)};
  }
  const double n = sizes.total_count();
  const Posterior posterior = scan_noise({n, n, sizes.y.rows}, system.solver()).posterior;
  return {download(job.backend(), posterior.coefficients),
          leave_out(sizes, residuals_of(job, noise, posterior, sizes.rows())).outputs};
}

}  // namespace

void fit_noise(Job& job, const Network& network, const LeftOut& left_out,
               const std::vector<double>& factors, bool grouped, Calibration& result) {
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
  Sample sizes{rows.x, {outputs, count}, ones, ones, 1, rows.groups};
  // A common row counts for more, as far as a smooth model can follow it.
  const double usual = median_of(result.influence);
  for (Index row = 0; row < result.rows(); ++row) {
    if (result.influence[row] > most_relative_copies * usual)
      sizes.counts[row] = sizes.weights[row] = most_relative_copies;
  }
  for (Index output = 0; output < outputs; ++output) {
    const std::vector<double> size = sizes_of(output);
    const double floor = 0.25 * std::reduce(size.begin(), size.end()) / n + 1e-300;
    for (Index row = 0; row < count; ++row) sizes.y(output, row) = std::log1p(size[row] / floor);
    const double mean = weighted_mean(ones, [&](Index row) { return sizes.y(output, row); });
    for (Index row = 0; row < count; ++row) sizes.y(output, row) -= mean;
  }

  const Network noise =
      noise_network(network, std::min<Index>(256, leading_ridges(network).size()));
  auto [coefficients, values] = fit_sizes(job, noise, sizes, grouped);
  result.noise_range = {2, outputs};
  result.normalized_residuals = {outputs, result.rows()};
  for (Index output = 0; output < outputs; ++output) {
    std::vector<double> all(ones.size());
    for (Index row = 0; row < count; ++row) all[row] = values(output, row);
    const Quantiles quantiles(all, sizes.counts);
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

}  // namespace gprelm::detail
