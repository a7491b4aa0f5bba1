#include "model/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/outputs.hpp"
#include "data/common_rows.hpp"
#include "features/kernel_group.hpp"
#include "features/ridge_group.hpp"

namespace gprelm::detail {

Network noise_network(Network network, Index nodes) {
  const ConstArray all = leading_ridges(network).nodes();
  network = up_to_hidden_layer(std::move(network));
  network.layers.back() =
      ridge_layer({all.col_range(0, nodes), all.memory}, RidgeGroup::Features::correlation);
  return network;
}

double Calibration::error_scale(Index output, double log_size, double variance) const {
  return noise_size(log_size, noise_range(0, output), noise_range(1, output)) * std::sqrt(variance);
}

std::vector<ResidualDistribution> Calibration::residual_distributions() const {
  std::vector<double> values(influence.size());
  std::vector<ResidualDistribution> distributions;
  for (Index output = 0; output < normalized_residuals.rows; ++output) {
    for (Index row = 0; row < rows(); ++row) values[row] = normalized_residuals(output, row);
    distributions.emplace_back(values, influence);
  }
  return distributions;
}

ResidualDistribution::ResidualDistribution(std::span<const double> residuals,
                                           std::span<const double> counts)
    : quantiles_(residuals, counts), rows_(static_cast<double>(residuals.size())) {
  double squares = 0;
  double count = 0;
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    squares += counts[row] * residuals[row] * residuals[row];
    count += counts[row];
  }
  deviation_ = std::sqrt(squares / count);
}

double ResidualDistribution::quantile(double probability) const {
  const double tail_rows = std::min(probability, 1 - probability) * (rows_ + 1);
  const double beyond = std::max(0.0, -std::log(tail_rows)) * 0.5 * deviation_;
  return quantiles_.at(probability) + (probability < 0.5 ? -beyond : beyond);
}

Quantiles::Quantiles(std::span<const double> values, std::span<const double> counts) {
  std::vector<std::pair<double, double>> sorted;
  sorted.reserve(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) sorted.emplace_back(values[at], counts[at]);
  std::ranges::sort(sorted);
  size_ = static_cast<double>(values.size());
  const double usual = median_of({counts.begin(), counts.end()});
  for (const auto& [value, count] : sorted) {
    // A bound that falls just short of a common row's value would miss all its copies.
    if (count > most_relative_copies * usual) {
      values_.insert(values_.end(), 2, value);
      positions_.insert(positions_.end(), {total_ + usual / 2, total_ + count - usual / 2});
    } else {
      values_.push_back(value);
      positions_.push_back(total_ + count / 2);
    }
    total_ += count;
  }
}

double Quantiles::at(double probability) const {
  const double wanted = (probability * (size_ + 1) - 0.5) * total_ / size_;
  const Index above = std::ranges::lower_bound(positions_, wanted) - positions_.begin();
  if (above == 0) return values_.front();
  if (above == std::ssize(values_)) return values_.back();
  const double along =
      (wanted - positions_[above - 1]) / (positions_[above] - positions_[above - 1]);
  return std::lerp(values_[above - 1], values_[above], along);
}

void softmax(double inverse_temperature, std::span<double> values) {
  softmax_of(inverse_temperature, values.data(), std::ssize(values));
}

}  // namespace gprelm::detail
