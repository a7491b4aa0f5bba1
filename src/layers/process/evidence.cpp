#include "layers/process/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "backend/cpu.hpp"
#include "backend/outputs.hpp"
#include "features/kernel_algebra.hpp"
#include "layers/process/tuning.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {
namespace {

HostMatrix process_points(const Sample& rows, const ProcessSettings& settings) {
  HostMatrix points = rows.x;
  for (Index axis = 0; axis < points.rows; ++axis) {
    const double stretch = std::exp(-settings.logs[axis]);
    for (Index row = 0; row < points.cols; ++row) points(axis, row) *= stretch;
  }
  return points;
}

Array kernel_triangle(Backend& cpu, const Kernel& kernel, ConstMatrix points) {
  const Array squares = make_array(cpu, 1, points.cols);
  cpu.column_squares(1, points, 0, squares);
  Array matrix = zeros(cpu, points.cols, points.cols);
  cpu.syrk(Op::transposed, points, 0, matrix);
  kernel_matrix(cpu, kernel, matrix, squares, Part::lower, matrix);
  return matrix;
}

double row_noise(const Sample& rows, const ProcessSettings& settings, Index row) {
  return std::exp(settings.logs.back()) / std::max(rows.weights[row], 1e-100);
}

/// For a symmetric matrix B, a vector v and each axis a: the sums over j of
/// B(i, j) v(j) (p(a, i) - p(a, j))^2, as a column for each axis.
HostMatrix sums_over_gaps(Backend& cpu, ConstMatrix symmetric, const HostMatrix& points,
                          const double* vector) {
  const Index axes = points.rows;
  HostMatrix powers(points.cols, 2 * axes + 1);
  for (Index row = 0; row < points.cols; ++row) {
    powers(row, 2 * axes) = vector[row];
    for (Index axis = 0; axis < axes; ++axis) {
      powers(row, axis) = vector[row] * points(axis, row);
      powers(row, axes + axis) = powers(row, axis) * points(axis, row);
    }
  }
  const Array sums = product(cpu, Op::plain, symmetric, powers.view());
  HostMatrix result(points.cols, axes);
  for (Index axis = 0; axis < axes; ++axis) {
    for (Index row = 0; row < points.cols; ++row) {
      const double own = points(axis, row);
      result(row, axis) =
          own * (own * sums(row, 2 * axes) - 2 * sums(row, axis)) + sums(row, axes + axis);
    }
  }
  return result;
}

}  // namespace

std::optional<RowGaussian> RowGaussian::of(Backend& cpu, const Array& covariance,
                                           ConstMatrix targets) {
  if (!cpu.cholesky(covariance)) return std::nullopt;
  RowGaussian result{covariance, transposed(cpu, targets), {}};
  cpu.trsm(Op::plain, covariance, result.solved);
  result.misfits = squares_of(cpu, result.solved);
  for (double& misfit : result.misfits) misfit = std::max(misfit, 1e-100);
  cpu.trsm(Op::transposed, covariance, result.solved);
  return result;
}

double RowGaussian::variance(double observations) const {
  double logs = 0;
  for (const double misfit : misfits) logs += std::log(misfit / observations);
  return std::exp(logs / static_cast<double>(misfits.size()));
}

double RowGaussian::cost(double observations) const {
  double sum = observations / 2 * std::log(variance(observations));
  for (Index row = 0; row < factor.rows; ++row) sum += std::log(factor(row, row));
  return sum;
}

Array RowGaussian::inverse_factor(Backend& cpu) const {
  // The inverse is triangular too, so each run of its columns needs only the corner below it.
  constexpr Index run = 64;
  Array inverse = zeros(cpu, factor.rows, factor.rows);
  fill(cpu, inverse.diagonal(), 1);
  for (Index first = 0; first < factor.rows; first += run) {
    const Index height = factor.rows - first;
    cpu.trsm(Op::plain, factor.block(first, first, height, height),
             inverse.block(first, first, height, std::min(run, height)));
  }
  return inverse;
}

RowGaussian::LeftOut RowGaussian::leave_out(Backend& cpu) const {
  LeftOut result{{solved.cols, solved.rows}, squares_of(cpu, inverse_factor(cpu))};
  for (Index row = 0; row < solved.rows; ++row) {
    result.variances[row] = 1 / result.variances[row];
    for (Index output = 0; output < solved.cols; ++output) {
      result.residuals(output, row) = solved(row, output) * result.variances[row];
    }
  }
  return result;
}

double mean_square(const HostMatrix& residuals, std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  double logs = 0;
  for (Index output = 0; output < residuals.rows; ++output) {
    double sum = 0;
    for (Index row = 0; row < std::ssize(weights); ++row) {
      sum += weights[row] * residuals(output, row) * residuals(output, row);
    }
    logs += std::log(sum / total + 1e-100);
  }
  return std::exp(logs / static_cast<double>(residuals.rows));
}

Array process_covariance(Backend& cpu, const Sample& rows, const ProcessSettings& settings) {
  Array matrix = kernel_triangle(cpu, settings.kernel, process_points(rows, settings).view());
  cpu.shift(process_tuning.constant, 1, matrix);
  for (Index row = 0; row < rows.size(); ++row) matrix(row, row) += row_noise(rows, settings, row);
  return matrix;
}

Evidence::Evidence(const Sample& rows, ProcessSettings settings)
    : rows_(&rows),
      settings_(std::move(settings)),
      gaussian_(RowGaussian::of(cpu::serial(), process_covariance(cpu::serial(), rows, settings_),
                                rows.y.view())) {
  if (!gaussian_) return;
  // A row that stands for several observations says that they were all alike.
  const double observations = rows.total_observations();
  cost_ = gaussian_->cost(observations) +
          (observations - static_cast<double>(rows.size())) / 2 * settings_.logs.back();
}

Evidence::Slopes Evidence::slopes() const {
  // With A the covariance, a = A^-1 y, and A' the derivative of A with respect to a setting, the
  // gradient is (trace(A^-1 A') - a' A' a / scale) / 2. For a length scale, A' is the kernel's
  // derivative times the squared gaps along that axis.
  Backend& cpu = cpu::serial();
  const Sample& rows = *rows_;
  const RowGaussian& fit = gaussian();
  const HostMatrix points = process_points(rows, settings_);
  const Index axes = points.rows;
  const Index count = rows.size();
  const double observations = rows.total_observations();
  const Array derivative = kernel_triangle(cpu, settings_.kernel.derivative(), points.view());
  cpu.write_outputs({MirrorStep{derivative, settings_.kernel.derivative_gain(), derivative}});

  Slopes result{{axes + 1, 1}, {axes + 1, axes + 1}};
  const double share = 1 / static_cast<double>(fit.misfits.size());
  for (Index output = 0; output < fit.solved.cols; ++output) {
    const ConstMatrix solved = fit.solved.col_range(output, 1);
    HostMatrix moves = sums_over_gaps(cpu, derivative, points, solved.data);  // A' a.
    append_columns({count, 1}, moves);
    for (Index row = 0; row < count; ++row) {
      moves(row, axes) = row_noise(rows, settings_, row) * solved(row, 0);
    }
    const double weight = share * observations / fit.misfits[output] / 2;
    const Array along = product(cpu, Op::transposed, moves.view(), solved);
    cpu.add(-weight, Op::plain, along, 1, result.gradient.view());
    cpu.trsm(Op::plain, fit.factor, moves.view());
    cpu.gemm(weight, Op::transposed, moves.view(), Op::plain, moves.view(), 1,
             result.information.view());
    // The scale is at its best at each setting, which takes this much off.
    cpu.gemm(-weight / fit.misfits[output], Op::plain, along, Op::transposed, along, 1,
             result.information.view());
  }

  const Array inverse = make_array(cpu, count, count);
  cpu.syrk(Op::transposed, fit.inverse_factor(cpu), 0, inverse);
  cpu.write_outputs({MirrorStep{inverse, 0.5, inverse}});
  result.gradient(axes, 0) += (observations - static_cast<double>(count)) / 2;
  for (Index row = 0; row < count; ++row) {
    result.gradient(axes, 0) += inverse(row, row) * row_noise(rows, settings_, row);
  }
  cpu.multiply(derivative, inverse);
  fill(cpu, inverse.diagonal(), 0);  // Its gaps are 0, so it could add only rounding errors.
  const HostMatrix ones(count, 1, 1);
  cpu.gemm(1, Op::transposed, sums_over_gaps(cpu, inverse, points, ones.values.data()).view(),
           Op::plain, ones.view(), 1, result.gradient.view().row_range(0, axes));
  return result;
}

}  // namespace gprelm::detail
