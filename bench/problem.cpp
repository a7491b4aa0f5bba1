#include "problem.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

namespace gprelm::bench {

std::vector<double> uniform(Index count, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(engine() >> 11U) * 0x1p-53;
  return values;
}

Table::Table(Index count, std::uint64_t seed) : x(uniform(count * inputs, seed)), y(count) {
  std::mt19937_64 engine(~seed);
  std::normal_distribution<double> noise;
  for (Index i = 0; i < count; ++i) {
    const double* row = &x[i * inputs];
    y[i] = 10 * std::sin(std::numbers::pi * row[0] * row[1]) + 20 * std::pow(row[2] - 0.5, 2) +
           10 * row[3] + 5 * row[4] + noise(engine);
  }
}

Rows Table::rows(Index count) const { return rows_at(x.data(), y.data(), count, host); }

Rows rows_at(const double* x, const double* y, Index count, int device) {
  return {.x = View::row_major(x, count, inputs, device),
          .y = View::row_major(y, count, 1, device)};
}

FitOptions RandomLayer::options(const Compute& compute) const {
  return {.layer = Layer::random,
          .hidden = hidden,
          .sigma = std::ldexp(1.0, log2_sigma),
          .solver = Solver::primal,
          .compute = compute};
}

std::string RandomLayer::name(Index rows) const {
  return fmt::format("rows:{}/hidden:{}/log2_sigma:{}", rows, hidden, log2_sigma);
}

}  // namespace gprelm::bench
