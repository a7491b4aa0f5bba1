#include "posterior/kernel_system.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

Array row_of_powers(Backend& backend, std::span<const double> values, double power) {
  HostMatrix row(1, std::ssize(values));
  std::ranges::transform(values, row.values.begin(),
                         [&](double value) { return std::pow(std::max(value, 1e-100), power); });
  return clone(backend, borrow(backend, row.view()));
}

/// Multiplies row i of `a` by factors(0, i).
void scale_rows(Backend& backend, ConstMatrix factors, Matrix a) {
  const ConstMatrix column{factors.data, factors.cols, a.cols, 0};
  backend.multiply(column, a);
}

}  // namespace

KernelSystem::KernelSystem(Job& job, std::shared_ptr<const KernelBasis> basis, ConstMatrix targets,
                           std::span<const double> weights, bool often)
    : job_(job),
      basis_(std::move(basis)),
      weights_(weights),
      targets_(transposed(job.backend(), borrow(job.backend(), targets))),
      inverse_weights_(row_of_powers(job.backend(), weights, -1)),
      matrix_(make_array(job.backend(), basis_->size(), basis_->size())) {
  if (!often) return;
  products_ = make_array(job.backend(), matrix_.rows, matrix_.cols);
  job.backend().syrk(Op::transposed, basis_->rows, 0, products_);
}

void KernelSystem::require_room(Job& job, Index rows, Index width, Index outputs) {
  const auto n = static_cast<double>(rows);
  job.require_room(
      n * (n + static_cast<double>(width + 3 * outputs)),
      fmt::format("the kernel matrix of {} rows", rows),
      "give centres, such as 2048, or use the method correlation; their memory does not grow");
}

void KernelSystem::form(const Kernel& kernel) {
  Backend& backend = job_.backend();
  report_progress("factorising", 0, 1);
  if (products_.empty()) backend.syrk(Op::transposed, basis_->rows, 0, matrix_);
  kernel_matrix(backend, kernel, products_.empty() ? matrix_ : products_, basis_->squares,
                Part::lower, matrix_);
}

Posterior KernelSystem::solve(const Kernel& kernel, double noise, double relative_jitter) {
  Backend& backend = job_.backend();
  // A polynomial's diagonal spans many powers of ten, so jitter is a fraction of each entry. A
  // pivot that keeps less of its entry than `rounding` is all error, even if it is positive.
  const double rounding = DBL_EPSILON * static_cast<double>(matrix_.rows);
  HostMatrix pivots;
  for (int attempt = 0;; ++attempt) {
    if (attempt > 0) relative_jitter = std::max(16 * rounding, 8 * relative_jitter);
    if (relative_jitter > 1) fail(Code::numerical, "the kernel matrix has no Cholesky factor");
    form(kernel);
    backend.add(noise, Op::plain, inverse_weights_, 1 + relative_jitter, matrix_.diagonal());
    const HostMatrix entries = download(backend, matrix_.diagonal());
    if (!backend.cholesky(matrix_)) continue;
    pivots = download(backend, matrix_.diagonal());
    const auto sound = [&](double pivot, double entry) { return pivot * pivot > rounding * entry; };
    if (std::ranges::equal(pivots.values, entries.values, sound)) break;
  }

  const Array alpha = clone(backend, targets_);
  backend.trsm(Op::plain, matrix_, alpha);
  Posterior posterior{.form = Posterior::Form::kernel,
                      .noise = noise,
                      .coefficients = alpha,
                      .factor = matrix_,
                      .basis = basis_,
                      .kernel = kernel,
                      .relative_jitter = relative_jitter,
                      .misfit = squares_of(backend, alpha)};
  backend.trsm(Op::transposed, matrix_, alpha);
  for (double& misfit : posterior.misfit) misfit *= noise;
  for (Index row = 0; row < pivots.cols; ++row) {
    posterior.log_determinant +=
        2 * std::log(pivots(0, row)) + std::log(std::max(weights_[row], 1e-100) / noise);
  }
  return posterior;
}

Array KernelSystem::form_weighted(const Kernel& kernel) {
  Backend& backend = job_.backend();
  form(kernel);
  backend.clear_upper(matrix_);
  Array sqrt_weights = row_of_powers(backend, weights_, 0.5);
  backend.multiply(sqrt_weights, matrix_);
  scale_rows(backend, sqrt_weights, matrix_);
  return sqrt_weights;
}

bool KernelSystem::solve_path(const Kernel& kernel, std::span<const double> noises, Matrix out) {
  if (too_large_for_path_) return false;
  Backend& backend = job_.backend();
  const Array sqrt_weights = form_weighted(kernel);
  std::vector<double> values;
  try {
    values = backend.eigendecompose(matrix_, true);
  } catch (const Error& error) {
    if (error.code() != Code::memory) throw;
    too_large_for_path_ = true;
    return false;
  }
  scale_rows(backend, sqrt_weights, matrix_);
  const HostMatrix projected =
      download(backend, product(backend, Op::transposed, matrix_, targets_));
  HostMatrix scaled(out.rows, out.cols);
  for (Index col = 0; col < out.cols; ++col) {
    for (Index i = 0; i < out.rows; ++i) {
      scaled(i, col) =
          projected(i, col % projected.cols) / (values[i] + noises[col / projected.cols]);
    }
  }
  backend.gemm(1, Op::plain, matrix_, Op::plain, borrow(backend, scaled.view()), 0, out);
  return true;
}

std::vector<double> KernelSystem::eigenvalues(const Kernel& kernel) {
  form_weighted(kernel);
  return job_.backend().eigendecompose(matrix_, false);
}

std::vector<double> inverse_diagonal(Backend& backend, ConstMatrix factor, Index count) {
  constexpr Index step = 256;
  const Array diagonal = make_array(backend, 1, count);
  const Array columns = make_array(backend, count, std::min(step, count));
  for (Index first = 0; first < count; first += step) {
    const Index height = count - first;
    const Index width = std::min(step, height);
    const Matrix unit = columns.block(0, 0, height, width);
    fill(backend, unit, 0);
    fill(backend, unit.diagonal(), 1);
    const Index corner = factor.rows - height;
    backend.trsm(Op::plain, factor.block(corner, corner, height, height), unit);
    backend.column_squares(1, unit, 0, diagonal.col_range(first, width));
  }
  return download(backend, diagonal).values;
}

}  // namespace gprelm::detail
