#include "posterior/gram_factor.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "posterior/ridge_qr.hpp"

namespace gprelm::detail {
namespace {

/// `gram_factor` with the factor and projection that a QR left in `stack`.
GramFactor triangular(Backend& backend, GramFactor gram_factor, ConstMatrix stack, Index width) {
  gram_factor.factor = lower_factor(backend, stack, width);
  gram_factor.projected = clone(backend, stack.block(0, width, width, stack.cols - width));
  return gram_factor;
}

/// F F' - d I = F (I - d F^-1 F^-T) F'. The factor is empty if the middle is not definite.
GramFactor lessened(Backend& backend, const GramFactor& gram_factor, double ridge) {
  const Index width = gram_factor.factor.rows;
  const Array inverse = zeros(backend, width, width);
  fill(backend, inverse.diagonal(), std::sqrt(gram_factor.ridge - ridge));
  backend.trsm(Op::plain, gram_factor.factor, inverse);
  const Array middle = make_array(backend, width, width);
  backend.syrk(Op::plain, inverse, 0, middle);
  scale(backend, middle, -1);
  add_to_diagonal(backend, middle, 1);
  if (!backend.cholesky(middle)) return {};
  backend.clear_upper(middle);
  const Array projected = clone(backend, gram_factor.projected);
  backend.trsm(Op::plain, middle, projected);
  GramFactor less = gram_factor;
  less.factor = product(backend, Op::plain, gram_factor.factor, middle);
  less.projected = projected;
  less.ridge = ridge;
  less.plain_trace += gram_factor.ridge;
  return less;
}

}  // namespace

GramFactor factor_of_rows(Backend& backend, const Array& both, Index width) {
  const Array outputs = transposed(backend, both.row_range(width, both.rows - width));
  return {{both.row_range(0, width), both.memory}, outputs, squares_of(backend, outputs)};
}

GramFactor borrow(Backend& backend, GramFactor gram_factor) {
  gram_factor.factor = share(backend, gram_factor.factor);
  gram_factor.projected = share(backend, gram_factor.projected);
  return gram_factor;
}

GramFactor on_host(Backend& backend, GramFactor gram_factor) {
  gram_factor.factor = to_host(backend, gram_factor.factor);
  gram_factor.projected = to_host(backend, gram_factor.projected);
  return gram_factor;
}

GramFactor join(Backend& backend, const GramFactor& a, const GramFactor& b) {
  const Index width = b.factor.rows;
  const Index outputs = b.projected.cols;
  const Array stack =
      zeros(backend, std::max(a.factor.cols + b.factor.cols, width), width + outputs);
  GramFactor sum{.target_squares = std::vector<double>(b.target_squares.size())};
  Index top = 0;
  for (const GramFactor* part : {&a, &b}) {
    const Index height = part->factor.cols;
    if (height == 0) continue;
    backend.add(1, Op::transposed, part->factor, 0, stack.block(top, 0, height, width));
    copy(backend, part->projected, stack.block(top, width, height, outputs));
    std::ranges::transform(sum.target_squares, part->target_squares, sum.target_squares.begin(),
                           std::plus());
    sum.ridge += part->ridge;
    sum.plain_trace += part->plain_trace;
    if (top == 0) {
      sum.rounded = part->rounded;
    } else {
      sum.rounded.join(part->rounded);
    }
    top += height;
  }
  backend.qr(stack);
  return triangular(backend, sum, stack, width);
}

GramFactor reweighted(GramFactor gram_factor, double factor) {
  for (ConstArray* array : {&gram_factor.factor, &gram_factor.projected}) {
    const Array scaled = make_array(cpu::serial(), array->rows, array->cols);
    cpu::serial().add(std::sqrt(factor), Op::plain, *array, 0, scaled);
    *array = scaled;
  }
  for (double& squares : gram_factor.target_squares) squares *= factor;
  gram_factor.ridge *= factor;
  gram_factor.plain_trace *= factor;
  gram_factor.rounded.ridge *= factor;
  return gram_factor;
}

Posterior back_substitute(Backend& backend, const GramFactor& gram_factor) {
  std::vector<double> misfit = squares_of(backend, gram_factor.projected);
  std::ranges::transform(gram_factor.target_squares, misfit, misfit.begin(), std::minus());
  const Array coefficients = clone(backend, gram_factor.projected);
  backend.trsm(Op::transposed, gram_factor.factor, coefficients);
  Posterior posterior{.noise = gram_factor.ridge,
                      .coefficients = coefficients,
                      .factor = gram_factor.factor,
                      .gram_factor = gram_factor};
  set_evidence(backend, gram_factor.factor, misfit, gram_factor.target_squares, posterior);
  return posterior;
}

Posterior solve_factor(Backend& backend, const GramFactor& gram_factor, double noise) {
  while (noise < gram_factor.ridge) {
    const GramFactor less = lessened(backend, gram_factor, noise);
    if (!less.factor.empty()) return back_substitute(backend, less);
    noise *= 4;
  }
  const Array stack = ridge_qr(backend, gram_factor.factor, gram_factor.projected,
                               std::sqrt(noise - gram_factor.ridge));
  GramFactor more = triangular(backend, gram_factor, stack, gram_factor.factor.rows);
  more.ridge = noise;
  return back_substitute(backend, more);
}

double largest_eigenvalue(Backend& backend, const GramFactor& gram_factor) {
  // The features have a large common part, so the power method needs few steps.
  Array vector = make_array(backend, gram_factor.factor.rows, 1);
  fill(backend, vector, 1);
  double norm = std::sqrt(static_cast<double>(vector.rows));
  for (int step = 0; step < 4 && norm > 1e-140; ++step) {
    scale(backend, vector, 1 / norm);
    vector = product(backend, Op::plain, gram_factor.factor,
                     product(backend, Op::transposed, gram_factor.factor, vector));
    norm = std::sqrt(squares_of(backend, vector).front());
  }
  return norm;
}

Spectrum::Spectrum(Backend& backend, const GramFactor& gram_factor, Index rows)
    : svd_(cpu::svd(download(backend, gram_factor.factor))),
      projected_(gram_factor.projected.rows, gram_factor.projected.cols),
      ridge_(gram_factor.ridge) {
  cpu::serial().gemm(1, Op::plain, svd_.vt.view(), Op::plain,
                     download(backend, gram_factor.projected).view(), 0, projected_.view());
  // The usual tolerance, but not below `lowest_stable_exponent`.
  const auto side = static_cast<double>(std::max<Index>({rows, gram_factor.factor.rows, 256}));
  negligible_ = std::max(std::pow(side * DBL_EPSILON * svd_.values.front(), 2), 1e-100);
}

void Spectrum::coefficients(double noise, Matrix out) const {
  HostMatrix scaled = projected_;
  for (Index i = 0; i < scaled.rows; ++i) {
    const double value = svd_.values[i];
    const double eigenvalue = std::max(value * value - ridge_, 0.0);
    const double gain = noise > 0 || eigenvalue > negligible_ ? value / (eigenvalue + noise) : 0;
    for (Index output = 0; output < scaled.cols; ++output) scaled(i, output) *= gain;
  }
  cpu::serial().gemm(1, Op::plain, svd_.u.view(), Op::plain, scaled.view(), 0, out);
}

}  // namespace gprelm::detail
