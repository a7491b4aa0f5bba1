#include "posterior/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "posterior/ridge_qr.hpp"
#include "posterior/rounder.hpp"

namespace gprelm::detail {

Residuals residuals_of(Job& job, const Network& network, const Posterior& posterior,
                       const Rows& rows, std::span<const double> counts) {
  const HostMatrix weights = job.fetch_weights(rows);
  const auto copies = [&](Index row) { return counts.empty() ? 1 : counts[row]; };
  // The fit saw each copy of a row by itself.
  HostMatrix each = weights;
  for (Index row = 0; row < each.cols; ++row) each(0, row) /= copies(row);
  const Evaluation fitted =
      evaluate_as_fitted(job, network, posterior, {rows.x, rows.y, each.table()}, Wanted::leverage);
  // Where it is not known how a row was rounded, its leverage is about this uncertain, and a
  // smaller divisor would blow its residual up.
  const Rounded& rounded = posterior.gram_factor.rounded;
  const Index nodes = network.nodes();
  const double doubt = rounded.mixed ? 4 * static_cast<double>(nodes) *
                                           rounded.coarsest->row_ridge(nodes) / posterior.noise
                                     : 0;

  Residuals result{{network.outputs(), rows.x.rows}, {}, {}};
  const HostMatrix y = job.fetch(rows.y);
  job.cpu().encode(y.table(), network.targets.data(), {}, result.values.view());
  for (Index row = 0; row < rows.x.rows; ++row) {
    for (Index output = 0; output < network.outputs(); ++output) {
      result.values(output, row) -= fitted.mean(output, row);
    }
    result.leverage.push_back(fitted.leverage(row));
    result.divisors.push_back(std::max(1 - weights(0, row) * fitted.leverage(row),
                                       clip(copies(row) * doubt, least_divisor, 0.5)));
  }
  return result;
}

std::vector<double> refine_residuals(Job& job, const Network& network, double noise,
                                     const Rows& all, Residuals& residuals) {
  // With K = C + noise I, the residuals are noise K^-1 y, and the divisors noise diag(K^-1).
  Backend& backend = job.backend();
  const Index count = all.x.rows;
  WholeTable source(all);
  const Array both = collect(job, network, source, count);
  const Array factor =
      lower_factor(backend,
                   ridge_qr(backend, transposed(backend, both.row_range(0, network.width())), {},
                            std::sqrt(noise)),
                   count);

  const Array inverse = zeros(backend, count, count);
  fill(backend, inverse.diagonal(), std::sqrt(noise));
  backend.trsm(Op::plain, factor, inverse);
  const Array whitened = make_array(backend, count, network.outputs());
  backend.gemm(1, Op::plain, inverse, Op::transposed,
               both.row_range(network.width(), network.outputs()), 0, whitened);
  const Array weighted = make_array(backend, network.outputs(), count);
  backend.gemm(1, Op::transposed, whitened, Op::plain, inverse, 0, weighted);

  const HostMatrix values = download(backend, weighted);
  std::copy_n(squares_of(backend, inverse).begin(), residuals.divisors.size(),
              residuals.divisors.begin());
  for (Index row = 0; row < residuals.values.cols; ++row) {
    for (Index output = 0; output < values.rows; ++output) {
      residuals.values(output, row) = values(output, row) / std::sqrt(element(all.weights, row, 0));
    }
  }
  return squares_of(backend, whitened);
}

}  // namespace gprelm::detail
