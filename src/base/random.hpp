#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <utility>

#include "base/philox.hpp"
#include "gprelm/view.hpp"

namespace gprelm::detail {

/// Counter-based random numbers: the n-th depends on the seed, the purpose, the series and n alone.
class Random {
 public:
  enum class Purpose : std::uint32_t {
    layer,
    data,
    first_nodes,
    probes,
    candidates,
    importance,
    autoencoder,
    folds,
    compression,
    boxes,
    forests,
    centres,
    draws,
    probe,
    contributions
  };

  Random(std::uint64_t seed, Purpose purpose, std::uint32_t series = 0)
      : seed_(seed), purpose_(static_cast<std::uint32_t>(purpose)), series_(series) {}

  /// Strictly between 0 and 1.
  double uniform() {
    const std::uint64_t n = drawn_++;
    const auto words = philox(
        {static_cast<std::uint32_t>(n), static_cast<std::uint32_t>(n >> 32U), purpose_, series_},
        seed_);
    const std::uint64_t bits = std::uint64_t{words[0]} << 20U | words[1] >> 12U;
    return (static_cast<double>(bits) + 0.5) * 0x1p-52;
  }

  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// One of 0 to count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  template <class List>
  void shuffle(List& values) {
    for (Index left = std::ssize(values); left > 1; --left)
      std::swap(values[left - 1], values[below(left)]);
  }

  double sign() { return uniform() < 0.5 ? -1 : 1; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Its logarithm is normal about 0.
  double lognormal(double deviation) { return std::exp(deviation * normal()); }

 private:
  std::uint64_t seed_;
  std::uint32_t purpose_;
  std::uint32_t series_;
  std::uint64_t drawn_ = 0;
};

}  // namespace gprelm::detail
