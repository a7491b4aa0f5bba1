#include "posterior/rank_one.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "backend/cpu.hpp"
#include "backend/steps.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::detail {
namespace {

/// A least-squares problem in triangular form, as in `GramFactor`.
class Triangle {
 public:
  /// A copy of these, for rows whose weights have been multiplied by `forget`.
  Triangle(ConstMatrix factor, ConstMatrix projected, std::vector<double> misfit, double forget)
      : factor_(scaled(factor, forget)),
        projected_(scaled(projected, forget)),
        misfit_(std::move(misfit)) {
    for (double& each : misfit_) each *= forget;
  }

  /// `row` has the features and then the outputs. What the rotations leave of those is the row's
  /// part in the misfit.
  void add_row(std::vector<double> row) {
    const std::span<const double> left = rotate(row);
    for (std::size_t at = 0; at < left.size(); ++at) misfit_[at] += left[at] * left[at];
  }

  /// The same for a row of the logistic likelihood, by Laplace's approximation: it is taken as the
  /// least-squares row that moves the mode just as far, and has the same curvature there.
  void add_class_row(std::vector<double> row, double weight) {
    const Index width = factor_.rows;
    const Index classes = projected_.cols;
    for (double& value : row) value /= std::sqrt(weight);
    const Array white = clone(cpu::serial(), {row.data(), width, 1, width});
    cpu::serial().trsm(Op::plain, factor_, white);
    const double reach = weight * sum_of_squared(white.data, width);
    const Array before = product(cpu::serial(), Op::transposed, projected_, white);

    // At the mode, the logits have moved by `reach` times the probabilities' error.
    constexpr int steps = 256;
    std::vector<double> logits(before.data, before.data + classes);
    std::vector<double> probabilities;
    double loss = 0;
    for (int step = 0; step <= steps; ++step) {
      probabilities = logits;
      loss = softmax_of(1, probabilities.data(), classes);
      for (Index at = 0; at < classes && step < steps; ++at) {
        // The loss's curvature is at most 1/2, so a step of this length cannot overshoot.
        logits[at] += (before(at, 0) + reach * (row[width + at] - probabilities[at]) - logits[at]) /
                      (1 + reach / 2);
      }
    }
    const double curvature =
        std::max(shared_curvature(sum_of_squared(probabilities.data(), classes), classes), 1e-9);
    double moved = 0;
    for (Index at = 0; at < classes; ++at) {
      const double move = logits[at] - before(at, 0);
      moved += reach > 0 ? move * move / reach : 0;
      loss -= row[width + at] * logits[at];
      row[width + at] = logits[at] + (reach > 0 ? move / reach / curvature : 0);
    }
    for (double& each : misfit_) each += weight * (2 * loss + moved) / static_cast<double>(classes);
    for (double& value : row) value *= std::sqrt(weight * curvature);
    rotate(row);
  }

  [[nodiscard]] GramFactor gram_factor(GramFactor rest) const {
    rest.factor = factor_;
    rest.projected = projected_;
    rest.target_squares = squares_of(cpu::serial(), projected_);
    for (std::size_t at = 0; at < misfit_.size(); ++at) rest.target_squares[at] += misfit_[at];
    return rest;
  }

 private:
  static Array scaled(ConstMatrix matrix, double forget) {
    Array result = make_array(cpu::serial(), matrix.rows, matrix.cols);
    cpu::serial().add(std::sqrt(forget), Op::plain, matrix, 0, result);
    return result;
  }

  std::span<const double> rotate(std::span<double> row) const {
    const Index width = factor_.rows;
    for (Index pivot = 0; pivot < width; ++pivot) {
      double* column = &factor_(0, pivot);
      const double length = std::hypot(column[pivot], row[pivot]);
      const double cosine = column[pivot] / length;
      const double sine = row[pivot] / length;
      const auto turn = [=](double& kept, double& added) {
        const double was = std::exchange(kept, cosine * kept + sine * added);
        added = cosine * added - sine * was;
      };
      for (Index at = pivot; at < width; ++at) turn(column[at], row[at]);
      for (Index at = 0; at < projected_.cols; ++at) turn(projected_(pivot, at), row[width + at]);
    }
    return row.subspan(width);
  }

  Array factor_;
  Array projected_;
  std::vector<double> misfit_;
};

/// For one of the posterior's noises: the Gram factor with that as its ridge, after the rows.
GramFactor factor_with_rows(const Posterior& posterior, Index number, double forget,
                            ConstMatrix both, std::span<const double> weights) {
  Backend& cpu = cpu::serial();
  GramFactor before = posterior.gram_factor;
  std::vector<double> misfit = posterior.misfit;
  if (number == 0) {
    misfit = squares_of(cpu, before.projected);
    std::ranges::transform(before.target_squares, misfit, misfit.begin(), std::minus());
  } else {
    before.factor = posterior.noisier[number - 1].factor;
    before.projected = product(cpu, Op::transposed, before.factor, posterior.coefficients);
  }
  Triangle triangle(before.factor, before.projected, std::move(misfit), forget);
  for (Index row = 0; row < both.cols; ++row) {
    std::vector<double> values(&both(0, row), &both(0, row) + both.rows);
    if (posterior.logistic) {
      triangle.add_class_row(std::move(values), weights[row]);
    } else {
      triangle.add_row(std::move(values));
    }
  }
  before.ridge = forget * posterior.noise_numbered(number);
  before.plain_trace *= forget;
  before.rounded.ridge *= forget;
  before.rounded.join({});
  return triangle.gram_factor(std::move(before));
}

}  // namespace

Posterior with_more_rows(const Posterior& posterior, double forget, ConstMatrix both,
                         std::span<const double> weights) {
  Backend& cpu = cpu::serial();
  Posterior result = back_substitute(cpu, factor_with_rows(posterior, 0, forget, both, weights));
  result.logistic = posterior.logistic;
  result.noise_numbers = posterior.noise_numbers;
  const Array coefficients = clone(cpu, result.coefficients);
  for (Index number = 1; number < posterior.noises(); ++number) {
    const Posterior own =
        back_substitute(cpu, factor_with_rows(posterior, number, forget, both, weights));
    result.noisier.push_back({own.noise, own.factor});
    for (Index output = 0; output < coefficients.cols; ++output) {
      if (posterior.noise_number(output) != number) continue;
      copy(cpu, own.coefficients.col_range(output, 1), coefficients.col_range(output, 1));
      result.misfit[output] = own.misfit[output];
    }
  }
  result.coefficients = coefficients;
  return result;
}

}  // namespace gprelm::detail
