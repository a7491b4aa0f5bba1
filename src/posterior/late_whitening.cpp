#include "posterior/late_whitening.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "backend/outputs.hpp"
#include "base/random.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {
namespace {

Network partly_whitened(const Network& network, Index early) {
  return with_kernel_group(network, kernel_group(network)->partly_whitened(early));
}

/// The diagonal of the rows' Gram matrix.
std::vector<double> feature_squares(Job& job, const Network& network, const Sample& rows) {
  WholeTable source(rows.rows());
  const Array both = collect(job, network, source, rows.size());
  return squares_of(job.backend(), transposed(job.backend(), both.row_range(0, network.width())));
}

/// Each row's mean square.
std::vector<double> mean_squares(Backend& backend, ConstMatrix probes) {
  std::vector<double> squares = squares_of(backend, transposed(backend, probes));
  for (double& each : squares) each /= static_cast<double>(probes.cols);
  return squares;
}

}  // namespace

std::optional<Index> plan_whitening(Job& job, const Network& network, const Sample& sample,
                                    double total_weight, double noise) {
  // Entry (i, j) of a summed matrix S is off by about epsilon * sqrt(S(i, i) S(j, j)), with a
  // random sign. That disturbs the system by about epsilon * the sum of S(i, i) * inverse(i, i),
  // over the square root of its order.
  constexpr double tolerance = 1e-6;
  constexpr Index probe_count = 32;
  Backend& backend = job.backend();
  const Index count = network.width();
  const Sample rows = sample.first(2 * count);
  const Array gram = zeros(backend, count + network.outputs(), count + network.outputs());
  WholeTable source(rows.rows());
  report_progress("planning", 0, 1);
  add_to_gram(job, network, source, rows.size(), gram);
  const Matrix system = gram.block(0, 0, count, count);
  scale(backend, system, total_weight / rows.total_weight());
  add_to_diagonal(backend, system, noise);
  if (!backend.cholesky(system)) return std::nullopt;

  // Random vectors give the inverse's diagonal, for whitened features and then for the others.
  HostMatrix signs(count, probe_count);
  Random random(0, Random::Purpose::probes);
  for (double& sign : signs.values) sign = random.sign();
  const Array probes = clone(backend, borrow(backend, signs.view()));
  backend.trsm(Op::transposed, system, probes);
  const std::vector<double> early_inverse = mean_squares(backend, probes);
  backend.trsm(Op::transposed, share(backend, kernel_group(network)->whitener()), probes);
  const std::vector<double> late_inverse = mean_squares(backend, probes);

  const Sample few = rows.first(256);
  for (Index early = ceil_div(count, 32);; early = std::min(2 * early, count)) {
    const std::vector<double> squares = feature_squares(job, partly_whitened(network, early), few);
    double sum = 0;
    for (Index at = 0; at < count; ++at) {
      sum += squares[at] * (at < early ? early_inverse[at] : late_inverse[at]);
    }
    const double error = DBL_EPSILON * sum * total_weight / few.total_weight() / std::sqrt(count);
    if (error <= tolerance) return early;
    if (early == count) return std::nullopt;
  }
}

Gram late_whitened_gram(Job& job, const Network& network, Index early, Source& source, Index rows) {
  Backend& backend = job.backend();
  const Index size = network.width() + network.outputs();
  const Index late = network.width() - early;
  const Array gram = zeros(backend, size, size);
  add_to_gram(job, partly_whitened(network, early), source, rows, gram, "fitting");
  if (late == 0) return {gram};
  const ConstArray whitener = share(backend, kernel_group(network)->whitener());
  const ConstMatrix corner = whitener.block(early, early, late, late);
  backend.write_outputs({MirrorStep{gram, 1, gram}});
  backend.trsm(Op::plain, corner, gram.row_range(early, late));
  const Array turned = transposed(backend, gram);
  backend.trsm(Op::plain, corner, turned.row_range(early, late));
  return {turned};
}

}  // namespace gprelm::detail
