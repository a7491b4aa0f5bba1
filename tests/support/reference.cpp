#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gprelm::test {

Reference::Reference(const Table& table, HostMatrix layer) : layer_(std::move(layer)) {
  for (const HostMatrix* part : {&table.x, &table.y}) {
    for (Index col = 0; col < part->rows; ++col) {
      Wide low = (*part)(col, 0);
      Wide high = low;
      for (Index row = 0; row < part->cols; ++row) {
        low = std::min<Wide>(low, (*part)(col, row));
        high = std::max<Wide>(high, (*part)(col, row));
      }
      low_.push_back(low);
      range_.push_back(high - low);
    }
  }
  r_.assign(layer_.cols + 1, Row(layer_.cols + 1 + table.y.rows));
  for (Index row = 0; row < table.size(); ++row) {
    Row both = features(table.x, row);
    for (Index m = 0; m < table.y.rows; ++m) {
      both.push_back((table.y(m, row) - low_[table.x.rows + m]) / range_[table.x.rows + m]);
    }
    for (Wide& value : both)
      value *= std::sqrt(Wide{table.weights.empty() ? 1 : table.weights[row]});
    absorb(r_, both);
  }
}

Reference::Row Reference::features(const HostMatrix& x, Index row) const {
  Wide largest = 0;
  for (const double value : layer_.values) largest = std::max<Wide>(largest, std::abs(value));
  Row h;
  for (Index node = 0; node < layer_.cols; ++node) {
    Wide sum = layer_(x.rows, node);
    for (Index d = 0; d < x.rows; ++d) sum += layer_(d, node) * ((x(d, row) - low_[d]) / range_[d]);
    h.push_back(1 / (1 + std::exp(-sum / (largest * static_cast<Wide>(x.rows + 1)))));
  }
  const Wide mean = std::accumulate(h.begin(), h.end(), Wide{0}) / static_cast<Wide>(h.size());
  for (Wide& value : h) value -= mean;
  const Wide norm = std::sqrt(2 * std::inner_product(h.begin(), h.end(), h.begin(), Wide{0}));
  for (Wide& value : h) value /= norm;
  h.push_back(std::sqrt(Wide{0.5}));
  return h;
}

void Reference::absorb(std::vector<Row>& r, Row row) {
  for (std::size_t k = 0; k < r.size(); ++k) {
    if (row[k] == 0) continue;
    const Wide length = std::hypot(r[k][k], row[k]);
    const Wide c = r[k][k] / length;
    const Wide s = row[k] / length;
    for (std::size_t j = k; j < row.size(); ++j) {
      row[j] = c * row[j] - s * std::exchange(r[k][j], c * r[k][j] + s * row[j]);
    }
  }
}

Reference::Result Reference::predict(const HostMatrix& x, double sigma) const {
  std::vector<Row> r = r_;
  const std::size_t width = r.size();
  for (std::size_t k = 0; k < width; ++k) {
    Row ridge(r[0].size());
    ridge[k] = sigma;
    absorb(r, ridge);
  }
  Result result;
  for (Index row = 0; row < x.cols; ++row) {
    Row v = features(x, row);  // Becomes R'^-1 phi.
    for (std::size_t k = 0; k < width; ++k) {
      v[k] /= r[k][k];
      for (std::size_t j = k + 1; j < width; ++j) v[j] -= r[k][j] * v[k];
    }
    const Wide deviation =
        sigma * std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), Wide{0}));
    for (std::size_t m = 0; width + m < r[0].size(); ++m) {
      Wide mean = 0;
      for (std::size_t k = 0; k < width; ++k) mean += r[k][width + m] * v[k];
      result.mean.push_back(static_cast<double>(low_[x.rows + m] + range_[x.rows + m] * mean));
      result.deviation.push_back(static_cast<double>(range_[x.rows + m] * deviation));
    }
  }
  return result;
}

FitOptions Reference::options(double sigma, Solver solver, const Compute& compute) const {
  return {.sigma = sigma,
          .layer_weights = View::col_major(layer_.values.data(), layer_.rows, layer_.cols),
          .solver = solver,
          .compute = compute};
}

double Reference::correlation(const HostMatrix& x, Index a, Index b) const {
  const Row left = features(x, a);
  return static_cast<double>(
      std::inner_product(left.begin(), left.end(), features(x, b).begin(), Wide{0}));
}

}  // namespace gprelm::test
