#include "cpu/outputs.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/parallel.hpp"

namespace gprelm::detail::cpu {
namespace {

/// Runs body(row) on every row. One of a row's values takes about as long as 30 flops of GEMM.
template <class Body>
void each_row(int threads, Index rows, Index row_values, const Body& body) {
  const auto strip = [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) body(row);
  };
  // Planning the strips would take a single row longer than its work.
  if (threads == 1) return strip(0, rows);
  parallel_strips(threads, rows, 30 * static_cast<double>(rows * row_values), strip);
}

/// The sum of term(0) to term(count - 1). Several running sums let the compiler use vectors, and
/// spare each addition the wait for the one before.
template <class Addend>
double sum_of(Index count, const Addend& term) {
  constexpr Index width = 8;
  std::array<double, width> sums{};
  Index at = 0;
  for (; at + width <= count; at += width) {
#pragma GCC unroll 8
    for (Index lane = 0; lane < width; ++lane) sums[lane] += term(at + lane);
  }
  double rest = 0;
  for (; at < count; ++at) rest += term(at);
  return std::accumulate(sums.begin(), sums.end(), rest);
}

/// The host has no way to tell whose memory a pointer is in.
void run_step(int /*threads*/, const ResidenceCheck& /*check*/) {}

void run_step(int threads, const ValueStep& step) {
  each_row(threads, step.means.cols, 8 * step.means.rows + step.x.cols,
           [&](Index row) { step.write(row); });
}

void run_step(int threads, const GradientStep& step) {
  each_row(threads, step.out.cols, 8 * step.slopes.rows, [&](Index row) { step.write(row); });
}

void run_step(int threads, const MirrorStep& step) {
  // Narrow strips of columns keep their mirror images in the cache, and share a triangle out
  // evenly.
  constexpr Index strip = 16;
  const Index order = step.out.rows;
  parallel_for(useful_threads(threads, 30 * static_cast<double>(step.out.size())),
               ceil_div(order, strip), [&](Index number) {
                 const Index left = number * strip;
                 for (Index i = left; i < order; ++i) {
                   for (Index j = left; j < std::min(left + strip, i + 1); ++j) step.write(i, j);
                 }
               });
}

}  // namespace

void noise_model(int threads, const NoiseModelBlock& block) {
  const Index nodes = block.features.rows;
  each_row(threads, block.features.cols, nodes, [&](Index row) {
    const double* features = &block.features(0, row);
    const double mean =
        sum_of(nodes, [&](Index i) { return features[i]; }) / static_cast<double>(nodes);
    const double squares =
        sum_of(nodes, [&](Index i) { return (features[i] - mean) * (features[i] - mean); });
    block.finish(row, mean, squares);
  });
}

void write_outputs(int threads, const OutputBlock& block) {
  std::visit([&](const auto& step) { run_step(threads, step); }, block.step);
}

}  // namespace gprelm::detail::cpu
