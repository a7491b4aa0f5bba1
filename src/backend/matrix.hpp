#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "gprelm/view.hpp"

#ifdef __CUDACC__
#define GPRELM_ANYWHERE __host__ __device__
#else
#define GPRELM_ANYWHERE
#endif

namespace gprelm::detail {

/// A column-major matrix in a back end's memory, not owned. A table's rows are its *columns*, so
/// that one row's features are contiguous.
template <class T>
struct MatrixOf {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  template <std::same_as<const T> Const>
  operator MatrixOf<Const>() const {
    return {data, rows, cols, stride};
  }

  GPRELM_ANYWHERE T& operator()(Index row, Index col) const { return data[row + col * stride]; }
  [[nodiscard]] GPRELM_ANYWHERE Index size() const { return rows * cols; }
  [[nodiscard]] GPRELM_ANYWHERE bool empty() const { return size() == 0; }

  [[nodiscard]] MatrixOf block(Index row, Index col, Index height, Index width) const {
    return {data + row + col * stride, height, width, stride};
  }
  [[nodiscard]] MatrixOf row_range(Index first, Index count) const {
    return block(first, 0, count, cols);
  }
  /// An empty matrix, which stands for an argument left out, stays empty.
  [[nodiscard]] MatrixOf col_range(Index first, Index count) const {
    return data == nullptr ? *this : block(0, first, rows, count);
  }
  /// The diagonal of a square matrix, as one row.
  [[nodiscard]] MatrixOf diagonal() const { return {data, 1, cols, stride + 1}; }
};

using Matrix = MatrixOf<double>;
using ConstMatrix = MatrixOf<const double>;

/// A dense column-major matrix that owns host memory.
struct HostMatrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  HostMatrix() = default;
  HostMatrix(Index height, Index width, double value = 0)
      : rows(height), cols(width), values(static_cast<std::size_t>(height * width), value) {}

  double& operator()(Index row, Index col) { return view()(row, col); }
  double operator()(Index row, Index col) const { return view()(row, col); }
  [[nodiscard]] Matrix view() { return {values.data(), rows, cols, rows}; }
  [[nodiscard]] ConstMatrix view() const { return {values.data(), rows, cols, rows}; }

  /// The table whose rows are this matrix's columns.
  [[nodiscard]] View table() const { return View::row_major(values.data(), cols, rows); }
};

inline void append_columns(const HostMatrix& more, HostMatrix& to) {
  to.rows = more.rows;
  to.cols += more.cols;
  to.values.insert(to.values.end(), more.values.begin(), more.values.end());
}

inline std::span<const double> column_of(const HostMatrix& matrix, Index col) {
  return {&matrix.view()(0, col), static_cast<std::size_t>(matrix.rows)};
}

GPRELM_ANYWHERE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace gprelm::detail
