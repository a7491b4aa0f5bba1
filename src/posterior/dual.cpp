#include "posterior/dual.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/fail.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/ridge_qr.hpp"

namespace gprelm::detail {

DualSystem::DualSystem(Job& job, const Network& network, Source& source, Index rows, double trace)
    : job_(job), trace_(trace) {
  const auto n = static_cast<double>(rows);
  job.require_room(n * (n + 2 * static_cast<double>(network.width() + network.outputs())),
                   fmt::format("a dual fit of {} rows", rows),
                   "the primal solver gives the same model in far less");
  both_ = collect(job, network, source, rows, "features");
  phi_ = both_.row_range(0, network.width());
  targets_ = both_.row_range(network.width(), network.outputs());
  matrix_ = make_array(job.backend(), rows, rows);
}

double DualSystem::factorise(double noise) {
  if (noise == factored_noise_) return noise;
  Backend& backend = job_.backend();
  factored_noise_ = 0;
  // Jitter starts at the rounding error of the trace, and quadruples.
  for (int attempt = 0; attempt < 20; ++attempt) {
    const double jitter = attempt == 0 ? 0 : std::ldexp(DBL_EPSILON * trace_, 2 * (attempt - 1));
    report_progress("factorising", 0, 1);
    backend.syrk(Op::transposed, phi_, 0, matrix_);  // Eq. 29 and 31.
    add_to_diagonal(backend, matrix_, noise + jitter);
    if (backend.cholesky(matrix_)) return factored_noise_ = noise + jitter;
  }
  fail(Code::numerical, "the N x N matrix has no Cholesky factor; did the rows change?");
}

Posterior DualSystem::solve(double noise) {
  Backend& backend = job_.backend();
  noise = factorise(noise);
  const Array alpha = transposed(backend, targets_);
  const std::vector<double> target_squares = squares_of(backend, alpha);
  backend.cholesky_solve(matrix_, alpha);
  const Array coefficients = make_array(backend, phi_.rows, alpha.cols);
  backend.gemm(1, Op::plain, phi_, Op::plain, alpha, 0, coefficients);

  // The residuals are noise * alpha, and the prior's penalty is noise * |coefficients|^2.
  std::vector<double> misfit = squares_of(backend, coefficients);
  std::ranges::transform(
      misfit, squares_of(backend, alpha), misfit.begin(),
      [&](double penalty, double sum) { return noise * (penalty + noise * sum); });
  Posterior posterior{.form = Posterior::Form::dual, .noise = noise, .coefficients = coefficients};
  set_evidence(backend, matrix_, misfit, target_squares, posterior);
  return posterior;
}

void DualSystem::complete(Posterior& posterior) {
  Backend& backend = job_.backend();
  factorise(posterior.noise);
  // The correlation vector of Eq. 32 is Phi phi, so Eq. 15 subtracts |L^-1 Phi phi|^2.
  const Array solved = transposed(backend, phi_);
  backend.trsm(Op::plain, matrix_, solved);
  posterior.gram_factor = factor_of_rows(backend, both_, phi_.rows);
  if (solved.rows <= solved.cols) {
    posterior.factor = solved;
    posterior.gram_factor.factor = clone(backend, phi_);
    return;
  }
  // Its R gives the same norms, and does not grow with N.
  posterior.gram_factor = join(backend, {}, posterior.gram_factor);
  backend.qr(solved);
  posterior.factor = transposed(backend, lower_factor(backend, solved, solved.cols));
}

}  // namespace gprelm::detail
