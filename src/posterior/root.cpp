#include "posterior/root.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "posterior/ridge_qr.hpp"

namespace gprelm::detail {
namespace {

/// `root` with the factor and projection that a QR left in `stack`.
Root triangular(Backend& backend, Root root, ConstMatrix stack, Index width) {
  root.factor = lower_factor(backend, stack, width);
  root.projected = clone(backend, stack.block(0, width, width, stack.cols - width));
  return root;
}

/// F F' - d I = F (I - d F^-1 F^-T) F'. The factor is empty if the middle is not definite.
Root lessened(Backend& backend, const Root& root, double ridge) {
  const Index width = root.factor.rows;
  const Array inverse = zeros(backend, width, width);
  backend.shift(std::sqrt(root.ridge - ridge), 0, inverse.diagonal());
  backend.trsm(Op::plain, root.factor, inverse);
  const Array middle = make_array(backend, width, width);
  backend.syrk(Op::plain, inverse, 0, middle);
  backend.shift(0, -1, middle);
  backend.shift(1, 1, middle.diagonal());
  if (!backend.cholesky(middle)) return {};
  backend.clear_upper(middle);
  const Array projected = clone(backend, root.projected);
  backend.trsm(Op::plain, middle, projected);
  Root less = root;
  less.factor = product(backend, Op::plain, root.factor, middle);
  less.projected = projected;
  less.ridge = ridge;
  less.plain_trace += root.ridge;
  return less;
}

}  // namespace

Root root_of_rows(Backend& backend, const Array& both, Index width) {
  const Array outputs = transposed(backend, both.row_range(width, both.rows - width));
  return {{both.row_range(0, width), both.memory}, outputs, squares_of(backend, outputs)};
}

Root borrow(Backend& backend, Root root) {
  root.factor = borrow(backend, root.factor);
  root.projected = borrow(backend, root.projected);
  return root;
}

Root join(Backend& backend, const Root& a, const Root& b) {
  const Index width = b.factor.rows;
  const Index outputs = b.projected.cols;
  const Array stack =
      zeros(backend, std::max(a.factor.cols + b.factor.cols, width), width + outputs);
  Root sum{.target_squares = std::vector<double>(b.target_squares.size())};
  Index top = 0;
  for (const Root* part : {&a, &b}) {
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

Posterior back_substitute(Backend& backend, const Root& root) {
  std::vector<double> misfit = squares_of(backend, root.projected);
  std::ranges::transform(root.target_squares, misfit, misfit.begin(), std::minus());
  const Array coefficients = clone(backend, root.projected);
  backend.trsm(Op::transposed, root.factor, coefficients);
  Posterior posterior{
      .noise = root.ridge, .coefficients = coefficients, .factor = root.factor, .root = root};
  set_evidence(backend, root.factor, misfit, root.target_squares, posterior);
  return posterior;
}

Posterior solve_root(Backend& backend, const Root& root, double noise) {
  while (noise < root.ridge) {
    const Root less = lessened(backend, root, noise);
    if (!less.factor.empty()) return back_substitute(backend, less);
    noise *= 4;
  }
  const Array stack = ridge_qr(backend, root.factor, root.projected, std::sqrt(noise - root.ridge));
  Root more = triangular(backend, root, stack, root.factor.rows);
  more.ridge = noise;
  return back_substitute(backend, more);
}

double largest_eigenvalue(Backend& backend, const Root& root) {
  // The features have a large common part, so the power method needs few steps.
  Array vector = make_array(backend, root.factor.rows, 1);
  backend.shift(1, 0, vector);
  double norm = std::sqrt(static_cast<double>(vector.rows));
  for (int step = 0; step < 4 && norm > 1e-140; ++step) {
    backend.shift(0, 1 / norm, vector);
    vector = product(backend, Op::plain, root.factor,
                     product(backend, Op::transposed, root.factor, vector));
    norm = std::sqrt(squares_of(backend, vector).front());
  }
  return norm;
}

Spectrum::Spectrum(Backend& backend, const Root& root, Index rows)
    : svd_(cpu::svd(download(backend, root.factor))),
      projected_(root.projected.rows, root.projected.cols),
      ridge_(root.ridge) {
  cpu::serial().gemm(1, Op::plain, svd_.vt.view(), Op::plain,
                     download(backend, root.projected).view(), 0, projected_.view());
  // The usual tolerance, but not below `lowest_stable_level`.
  const auto side = static_cast<double>(std::max<Index>({rows, root.factor.rows, 256}));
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
