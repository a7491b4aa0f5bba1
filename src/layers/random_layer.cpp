#include "layers/random_layer.hpp"

#include <algorithm>
#include <cmath>

#include "backend/elements.hpp"
#include "base/fail.hpp"
#include "base/random.hpp"

namespace gprelm::detail {

HostMatrix random_layer(const FitOptions& options, Index inputs) {
  const View& own = options.layer_weights;
  if (own.data != nullptr && own.rows != inputs + 1) {
    fail(Code::data, "the supplied layer has {} rows; {} inputs and the biases need {}", own.rows,
         inputs, inputs + 1);
  }
  HostMatrix nodes(inputs + 1, *options.hidden);
  Random random(options.seed, Random::Purpose::layer);
  const auto [low, high] = *options.range;
  double largest = 0;
  for (Index node = 0; node < nodes.cols; ++node) {
    for (Index row = 0; row < nodes.rows; ++row) {
      const double value =
          own.data != nullptr ? element(own, row, node) : random.uniform(low, high);
      if (!Rule{}.allows(value)) {
        fail_at({"layer_weights", row, node}, "the supplied layer has {} in row {}, column {}",
                value, row + 1, node + 1);
      }
      nodes(row, node) = value;
      largest = std::max(largest, std::abs(value));
    }
  }
  if (*options.normalize && largest > 0) {
    for (double& value : nodes.values) value /= static_cast<double>(nodes.rows) * largest;
  }
  return nodes;
}

}  // namespace gprelm::detail
