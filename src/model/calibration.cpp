#include "model/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gprelm::detail {

std::vector<double> Calibration::influence() const {
  std::vector<double> counts(rows.counts.begin(), rows.counts.begin() + honest);
  std::vector<double> sorted = counts;
  std::ranges::nth_element(sorted, sorted.begin() + honest / 2);
  const double cap = 16 * sorted[honest / 2];
  for (double& count : counts) count = std::min(count, cap);
  return counts;
}

Network Calibration::head_network(const Network& network) const {
  return {network.inputs, network.nodes.col_range(0, head.rows - 1)};
}

double Calibration::spread(Index output, double head_value, double variance) const {
  return std::exp(clip(head_value, head_range(0, output), head_range(1, output))) *
         std::sqrt(variance);
}

double Calibration::score_deviation(Index output) const {
  const std::vector<double> counts = influence();
  double squares = 0;
  double count = 0;
  for (Index row = 0; row < honest; ++row) {
    squares += counts[row] * scores(output, row) * scores(output, row);
    count += counts[row];
  }
  return std::sqrt(squares / count);
}

double Calibration::score_quantile(Index output, double probability) const {
  std::vector<double> values(static_cast<std::size_t>(honest));
  for (Index row = 0; row < honest; ++row) values[row] = scores(output, row);
  const double tail_rows = std::min(probability, 1 - probability) * static_cast<double>(honest + 1);
  const double beyond = std::max(0.0, -std::log(tail_rows)) * 0.5 * score_deviation(output);
  return quantile(values, influence(), probability) + std::copysign(beyond, probability - 0.5);
}

double quantile(std::span<const double> values, std::span<const double> counts,
                double probability) {
  std::vector<std::pair<double, double>> sorted;
  double total = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    sorted.emplace_back(values[at], counts[at]);
    total += counts[at];
  }
  std::ranges::sort(sorted);
  const auto n = static_cast<double>(values.size());
  const double wanted = (probability * (n + 1) - 0.5) * total / n;
  // Each value stands at the middle of its count.
  double position = sorted.front().second / 2;
  if (wanted <= position) return sorted.front().first;
  for (std::size_t at = 1; at < sorted.size(); ++at) {
    const double step = (sorted[at - 1].second + sorted[at].second) / 2;
    if (wanted <= position + step) {
      return std::lerp(sorted[at - 1].first, sorted[at].first, (wanted - position) / step);
    }
    position += step;
  }
  return sorted.back().first;
}

void softmax(double sharpness, std::span<double> values) {
  const double largest = std::ranges::max(values);
  for (double& value : values) value = std::exp(sharpness * (value - largest));
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
}

}  // namespace gprelm::detail
