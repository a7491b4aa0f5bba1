#include "layers/grow/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "layers/grow/tuning.hpp"

namespace gprelm::detail {
namespace {

/// Gradients differ in their last bits from device to device. Nodes drawn from them would differ
/// too, and now and then round to another float32. So the metric keeps only the bits on which all
/// agree.
double coarse(double value) { return std::round(value * 0x1p16) * 0x1p-16; }

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void append(HostMatrix& nodes, std::span<const double> node) {
  nodes.rows = std::ssize(node);
  ++nodes.cols;
  nodes.values.insert(nodes.values.end(), node.begin(), node.end());
}

Metric::Metric(Index inputs) : diagonal_(static_cast<std::size_t>(inputs), 1) {
  set_relevance(diagonal_);
}

Metric::Metric(Job& job, const HostMatrix& gradients)
    : diagonal_(static_cast<std::size_t>(gradients.rows), 1e-12) {
  // The gradients' outer product, with a mean diagonal of 1. With few rows for each input only its
  // diagonal can be trusted, and with fewer still not even that.
  const Index inputs = gradients.rows;
  const double inputs_per_row = static_cast<double>(inputs) / static_cast<double>(gradients.cols);
  const double to_diagonal = std::min(1.0, tuning.rows_per_input_for_matrix * inputs_per_row);
  const double to_identity = std::min(1.0, tuning.rows_per_input_for_diagonal * inputs_per_row);
  const auto stretch = [](double value) {
    return std::pow(std::max(value, 0.0) + tuning.metric_floor, tuning.metric_power);
  };

  for (Index row = 0; row < gradients.cols; ++row) {
    for (Index i = 0; i < inputs; ++i) diagonal_[i] += gradients(i, row) * gradients(i, row);
  }
  const double unit =
      static_cast<double>(inputs) / std::accumulate(diagonal_.begin(), diagonal_.end(), 0.0);
  for (double& value : diagonal_) value = coarse(std::lerp(unit * value, 1.0, to_identity));
  if (to_diagonal == 1) {
    std::ranges::transform(diagonal_, diagonal_.begin(), stretch);
    set_relevance(diagonal_);
    return;
  }

  HostMatrix vectors(inputs, inputs);
  job.cpu().gemm(unit * (1 - to_diagonal) * (1 - to_identity), Op::plain, gradients.view(),
                 Op::transposed, gradients.view(), 0, vectors.view());
  std::ranges::transform(vectors.values, vectors.values.begin(), coarse);
  for (Index i = 0; i < inputs; ++i) vectors(i, i) = diagonal_[i];
  // V f(values) V' does not depend on the eigenvectors' signs, nor on their choice among ties.
  const Vector values = job.cpu().eigendecompose(vectors.view(), true);
  HostMatrix stretched = vectors;
  for (Index j = 0; j < inputs; ++j) {
    for (Index i = 0; i < inputs; ++i) stretched(i, j) *= stretch(values[j]);
  }
  matrix_ = {inputs, inputs};
  job.cpu().gemm(1, Op::plain, stretched.view(), Op::transposed, vectors.view(), 0, matrix_.view());
  Vector relevance(diagonal_.size());
  for (Index i = 0; i < inputs; ++i) {
    relevance[i] = std::sqrt(dot(column_of(matrix_, i), column_of(matrix_, i)));
  }
  set_relevance(relevance);
}

void Metric::set_relevance(const Vector& relevance) {
  cumulative_.resize(relevance.size());
  std::partial_sum(relevance.begin(), relevance.end(), cumulative_.begin());
}

Vector Metric::operator()(std::span<const double> direction) const {
  Vector result(diagonal_.size());
  for (Index i = 0; i < std::ssize(result); ++i) {
    result[i] =
        matrix_.cols == 0 ? diagonal_[i] * direction[i] : dot(column_of(matrix_, i), direction);
  }
  return result;
}

Vector Metric::draw(Random& random) const {
  Vector direction(diagonal_.size());
  for (double& value : direction) value = random.normal();
  return (*this)(direction);
}

Index Metric::input_at(double quantile) const {
  return std::lower_bound(cumulative_.begin(), cumulative_.end() - 1,
                          quantile * cumulative_.back()) -
         cumulative_.begin();
}

InputCovariance::InputCovariance(Job& job, const HostMatrix& rows) {
  const Index inputs = rows.rows;
  const Index count =
      inputs > tuning.covariance_rows ? std::min(rows.cols, tuning.covariance_rows) : rows.cols;
  HostMatrix centred(count, inputs);
  for (Index i = 0; i < inputs; ++i) {
    const double mean = summarise(rows.table(), {}, i, 0, count, 1).mean;
    for (Index row = 0; row < count; ++row) {
      centred(row, i) = (rows(i, row) - mean) / std::sqrt(static_cast<double>(count));
    }
  }
  job.cpu().qr(centred.view());
  factor_ = {inputs, std::min(inputs, count)};
  job.cpu().add(1, Op::transposed, centred.view().row_range(0, factor_.cols), 0, factor_.view());
  job.cpu().clear_upper(factor_.view());
}

double InputCovariance::steepness(std::span<const double> weights) const {
  weights = weights.first(static_cast<std::size_t>(factor_.rows));
  double variance = tuning.covariance_ridge * dot(weights, weights) + 1e-300;
  for (Index j = 0; j < factor_.cols; ++j) {
    const double part = dot(weights, column_of(factor_, j));
    variance += part * part;
  }
  return std::sqrt(variance);
}

Vector InputCovariance::node(Vector direction, double steepness,
                             std::span<const double> anchor) const {
  const double gain = steepness / this->steepness(direction);
  for (double& weight : direction) weight *= gain;
  direction.push_back(-dot(direction, anchor));
  return direction;
}

}  // namespace gprelm::detail
