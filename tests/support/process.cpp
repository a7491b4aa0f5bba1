#include "support/process.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace gprelm::test {
namespace {

Vectors cholesky(Vectors a) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t k = 0; k < j; ++k) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] = i == j ? std::sqrt(a[i][j]) : a[i][j] / a[j][j];
    }
  }
  return a;
}

Vector forward(const Vectors& factor, Vector b) {
  for (std::size_t i = 0; i < b.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) b[i] -= factor[i][k] * b[k];
    b[i] /= factor[i][i];
  }
  return b;
}

Vector backward(const Vectors& factor, Vector b) {
  for (std::size_t i = b.size(); i-- > 0;) {
    for (std::size_t k = i + 1; k < b.size(); ++k) b[i] -= factor[k][i] * b[k];
    b[i] /= factor[i][i];
  }
  return b;
}

Vectors flipped(const Vectors& a) {
  Vectors result(a[0].size());
  for (const Vector& row : a) {
    for (std::size_t j = 0; j < row.size(); ++j) result[j].push_back(row[j]);
  }
  return result;
}

/// By Gram and Schmidt.
Vectors orthonormal(Index rows, Index cols, Random& random) {
  Vectors wide(std::min(rows, cols));
  for (Index col = 0; col < std::max(rows, cols); ++col) {
    for (Vector& row : wide) row.push_back(random.normal());
  }
  for (std::size_t i = 0; i < wide.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      const Wide along = dot(wide[i], wide[k]);
      for (std::size_t j = 0; j < wide[i].size(); ++j) wide[i][j] -= along * wide[k][j];
    }
    const Wide norm = std::sqrt(dot(wide[i], wide[i]));
    for (Wide& value : wide[i]) value /= norm;
  }
  return rows <= cols ? wide : flipped(wide);
}

}  // namespace

Wide dot(const Vector& u, const Vector& v) {
  return std::inner_product(u.begin(), u.end(), v.begin(), Wide{0});
}

Covariance rbf_covariance(double lambda2) {
  return [=](const Vector& u, const Vector& v) {
    Wide squares = 0;
    for (std::size_t i = 0; i < u.size(); ++i) squares += (u[i] - v[i]) * (u[i] - v[i]);
    return std::exp(-squares / (2 * lambda2));
  };
}

Covariance polynomial_covariance(int degree) {
  return [=](const Vector& u, const Vector& v) { return std::pow(dot(u, v) + 1, degree); };
}

Vectors columns_of(const HostMatrix& matrix) {
  Vectors columns;
  for (Index col = 0; col < matrix.cols; ++col) {
    const auto column = detail::column_of(matrix, col);
    columns.emplace_back(column.begin(), column.end());
  }
  return columns;
}

Vectors sigmoid_layer(const Vectors& rows, const Vectors& nodes) {
  Vectors hidden;
  for (const Vector& row : rows) {
    Vector& h = hidden.emplace_back();
    for (const Vector& node : nodes) h.push_back(1 / (1 + std::exp(-dot(row, node) - node.back())));
  }
  return hidden;
}

std::vector<Vectors> autoencoder_layers(Vectors rows, const std::vector<Index>& sizes,
                                        std::uint64_t seed) {
  std::vector<Vectors> layers;
  for (const Index size : sizes) {
    Random random(seed, Random::Purpose::autoencoder, layers.size());
    Vectors encoder = orthonormal(size, std::ssize(rows[0]), random);
    const Vectors biases = orthonormal(size, 1, random);
    for (Index node = 0; node < size; ++node) encoder[node].push_back(biases[node][0]);
    const Vectors h = flipped(sigmoid_layer(rows, encoder));

    Vectors gram(size);
    for (Index i = 0; i < size; ++i) {
      for (const Vector& other : h) gram[i].push_back(dot(h[i], other));
      gram[i][i] += 0x1p-20 * static_cast<Wide>(rows.size());
    }
    const Vectors factor = cholesky(gram);
    Vectors decoder;
    for (const Vector& input : flipped(rows)) {
      Vector moments;
      for (const Vector& node : h) moments.push_back(dot(node, input));
      decoder.push_back(backward(factor, forward(factor, moments)));
    }

    Vectors& nodes = layers.emplace_back(flipped(decoder));
    for (Vector& node : nodes) {
      Vector values;
      for (const Vector& row : rows) values.push_back(dot(row, node));
      const auto [low, high] = std::ranges::minmax(values);
      node.push_back(-low - (high - low) * random.uniform());
      for (Wide& value : node) value *= 2 / (high - low);
    }
    rows = sigmoid_layer(rows, nodes);
  }
  return layers;
}

Process::Process(Covariance covariance, Vectors hidden, const Table& table, double sigma)
    : covariance_(std::move(covariance)), hidden_(std::move(hidden)), factor_(hidden_.size()) {
  for (std::size_t i = 0; i < hidden_.size(); ++i) {
    for (const Vector& other : hidden_) factor_[i].push_back(covariance_(hidden_[i], other));
    factor_[i][i] += Wide{sigma} * sigma / (table.weights.empty() ? 1 : table.weights[i]);
  }
  factor_ = cholesky(factor_);
  for (const Vector& target : flipped(columns_of(table.y))) {
    whitened_.push_back(forward(factor_, target));
  }
}

Prediction Process::predict(const Vectors& hidden) const {
  Prediction result;
  for (const Vector& h : hidden) {
    Vector k;
    for (const Vector& other : hidden_) k.push_back(covariance_(h, other));
    k = forward(factor_, k);
    for (const Vector& target : whitened_) {
      result.mean.push_back(static_cast<double>(dot(k, target)));
      result.deviation.push_back(static_cast<double>(std::sqrt(covariance_(h, h) - dot(k, k))));
    }
  }
  return result;
}

double Process::evidence() const {
  const auto rows = static_cast<Wide>(hidden_.size());
  Wide sum = rows * (1 + std::log(2 * std::numbers::pi * dot(whitened_[0], whitened_[0]) / rows));
  for (std::size_t i = 0; i < factor_.size(); ++i) sum += 2 * std::log(factor_[i][i]);
  return static_cast<double>(-sum / 2);
}

Vector eigenvalues(Vectors matrix) {
  const std::size_t n = matrix.size();
  for (int sweep = 0; sweep < 12; ++sweep) {
    for (std::size_t p = 0; p < n; ++p) {
      for (std::size_t q = p + 1; q < n; ++q) {
        if (matrix[p][q] == 0) continue;
        const Wide angle = std::atan(2 * matrix[p][q] / (matrix[p][p] - matrix[q][q])) / 2;
        const Wide c = std::cos(angle);
        const Wide s = std::sin(angle);
        const auto rotate = [&](Wide& a, Wide& b) {
          const Wide old = std::exchange(a, c * a + s * b);
          b = c * b - s * old;
        };
        for (std::size_t k = 0; k < n; ++k) rotate(matrix[p][k], matrix[q][k]);
        for (std::size_t k = 0; k < n; ++k) rotate(matrix[k][p], matrix[k][q]);
      }
    }
  }
  Vector values;
  for (std::size_t i = 0; i < n; ++i) values.push_back(matrix[i][i]);
  std::ranges::sort(values, std::greater());
  return values;
}

}  // namespace gprelm::test
