#include "posterior/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "backend/steps.hpp"
#include "posterior/ridge_qr.hpp"
#include "posterior/rounder.hpp"

namespace gprelm::detail {

namespace {

/// One Newton step takes each row out of the logits. That is not exact, so the divisors are 1 and
/// the values are those of the left-out probabilities already.
void leave_out_logits(const Evaluation& fitted, const HostMatrix& weights, Residuals& result) {
  const Index classes = result.values.rows;
  std::vector<double> values(static_cast<std::size_t>(classes));
  for (Index row = 0; row < result.values.cols; ++row) {
    std::copy_n(&fitted.values(0, row), classes, values.begin());
    softmax_of(1, values.data(), classes);
    const double own = weights(0, row) * fitted.leverage(row);
    const double divisor =
        std::max(1 - own * shared_curvature(sum_of_squared(values.data(), classes), classes), 0.1);
    for (Index at = 0; at < classes; ++at) {
      values[at] = fitted.mean(at, row) - own / divisor * (result.values(at, row) - values[at]);
    }
    softmax_of(1, values.data(), classes);
    for (Index at = 0; at < classes; ++at) result.values(at, row) -= values[at];
    result.leverage.push_back(fitted.leverage(row) / divisor);
    result.divisors.push_back(1);
  }
}

}  // namespace

Residuals residuals_of(Job& job, const Network& network, const Posterior& posterior,
                       const Rows& rows, std::span<const double> counts, double most_copies) {
  const HostMatrix weights = job.fetch_weights(rows);
  const auto copies = [&](Index row) { return counts.empty() ? 1 : counts[row]; };
  // The fit saw each copy of a row by itself.
  HostMatrix each = weights;
  for (Index row = 0; row < each.cols; ++row) each(0, row) /= copies(row);
  const Evaluation fitted = evaluate_as_fitted(
      job, network, posterior, {rows.x, rows.y, each.table(), rows.groups}, Wanted::leverage);
  // Where it is not known how a row was rounded, its leverage is about this uncertain, and a
  // smaller divisor would blow its residual up.
  const Rounded& rounded = posterior.gram_factor.rounded;
  const Index nodes = rounded_features(network);
  const double doubt = rounded.mixed ? 4 * static_cast<double>(nodes) *
                                           rounded.coarsest->row_ridge(nodes) / posterior.noise
                                     : 0;

  Residuals result{{network.outputs(), rows.x.rows}, {}, {}};
  const HostMatrix y = job.fetch(rows.y);
  job.cpu().encode(y.table(), network.targets.data(), {}, result.values.view());
  if (posterior.logistic) {
    // One observation is left out, with its copies.
    for (Index row = 0; row < each.cols; ++row) each(0, row) *= std::min(copies(row), most_copies);
    leave_out_logits(fitted, each, result);
    return result;
  }
  for (Index row = 0; row < rows.x.rows; ++row) {
    for (Index output = 0; output < network.outputs(); ++output) {
      result.values(output, row) -= fitted.mean(output, row);
    }
    result.leverage.push_back(fitted.leverage(row));
    result.missed_leverage.push_back(fitted.missed(row) / posterior.noise);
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
