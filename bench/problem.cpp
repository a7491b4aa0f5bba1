#include "problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gprelm::bench {

std::vector<double> uniform(Index count, std::uint64_t seed) {
  std::vector<double> values(count);
  for (double& value : values) {
    std::uint64_t bits = seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    value = static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-53;
  }
  return values;
}

Table::Table(Index count, std::uint64_t seed)
    : x(uniform(count * inputs, seed)), y(uniform(count, seed + 100)) {
  for (Index i = 0; i < count; ++i) {
    const double* row = &x[i * inputs];
    y[i] = 10 * std::sin(std::numbers::pi * row[0] * row[1]) + 20 * std::pow(row[2] - 0.5, 2) +
           10 * row[3] + 5 * row[4] + std::sqrt(12) * (y[i] - 0.5);
  }
}

Rows Table::rows(Index count) const { return rows_at(x.data(), y.data(), count, host); }

Rows rows_at(const double* x, const double* y, Index count, int device) {
  return {.x = View::row_major(x, count, inputs, device),
          .y = View::row_major(y, count, 1, device)};
}

std::optional<Rows> Replay::next() {
  if (done_ == rows_) return std::nullopt;
  const Index first = done_ % table_.x.rows;
  const Index count = std::min({chunk_, rows_ - done_, table_.x.rows - first});
  done_ += count;
  return Rows{.x = table_.x.slice(first, count), .y = table_.y.slice(first, count)};
}

FitOptions RandomLayer::options(const Compute& compute) const {
  return {.layer = Layer::random,
          .hidden = hidden,
          .sigma = std::ldexp(1.0, log2_sigma),
          .solver = Solver::primal,
          .compute = compute};
}

FitOptions RandomLayer::rbf_options(const Compute& compute) const {
  return {.method = Method::rbf,
          .hidden = hidden,
          .sigma = std::ldexp(1.0, log2_sigma),
          .normalize = true,
          .compute = compute,
          .lambda2 = 1.0 / 16};
}

std::string RandomLayer::name(Index rows) const {
  return fmt::format("rows:{}/hidden:{}/log2_sigma:{}", rows, hidden, log2_sigma);
}

}  // namespace gprelm::bench
