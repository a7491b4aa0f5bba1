// Owned memory on a back end, and copies to and from it.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "backend/backend.hpp"

namespace gprelm::detail {

inline constexpr Index bytes_per_value = sizeof(double);

/// A matrix that shares in the ownership of its memory.
template <class T>
struct ArrayOf : MatrixOf<T> {
  std::shared_ptr<void> memory;

  template <std::same_as<const T> Const>
  operator ArrayOf<Const>() const {
    return {{this->data, this->rows, this->cols, this->stride}, memory};
  }  // NOLINT(*-explicit-*)
};

using Array = ArrayOf<double>;
using ConstArray = ArrayOf<const double>;

/// Its values are unset.
inline Array make_array(Backend& backend, Index rows, Index cols) {
  auto memory = backend.allocate(rows * cols * bytes_per_value);
  auto* data = static_cast<double*>(memory.get());
  return {{data, rows, cols, rows}, std::move(memory)};
}

inline Array transposed(Backend& backend, ConstMatrix matrix) {
  Array array = make_array(backend, matrix.cols, matrix.rows);
  backend.add(1, Op::transposed, matrix, 0, array);
  return array;
}

inline void fill(Backend& backend, Matrix matrix, double value) { backend.shift(value, 0, matrix); }

inline void scale(Backend& backend, Matrix matrix, double factor) {
  backend.shift(0, factor, matrix);
}

inline void add_to_diagonal(Backend& backend, Matrix matrix, double value) {
  backend.shift(value, 1, matrix.diagonal());
}

inline Array zeros(Backend& backend, Index rows, Index cols) {
  Array array = make_array(backend, rows, cols);
  fill(backend, array, 0);
  return array;
}

inline void copy(Backend& backend, ConstMatrix from, Matrix to) {
  backend.add(1, Op::plain, from, 0, to);
}

inline Array clone(Backend& backend, ConstMatrix matrix) {
  Array array = make_array(backend, matrix.rows, matrix.cols);
  copy(backend, matrix, array);
  return array;
}

template <class T>
std::shared_ptr<const T> upload(Backend& backend, std::span<const T> values) {
  const auto bytes = static_cast<Index>(values.size_bytes());
  const auto memory = backend.allocate(bytes);
  backend.upload(values.data(), memory.get(), bytes);
  return std::static_pointer_cast<const T>(memory);
}

/// A dense host matrix where the back end can read it. The CPU makes no copy, so the matrix must
/// stay alive.
inline ConstArray borrow(Backend& backend, ConstMatrix matrix) {
  if (backend.device() == host) return {matrix, nullptr};
  const Array array = make_array(backend, matrix.rows, matrix.cols);
  backend.upload(matrix.data, array.data, array.size() * bytes_per_value);
  return array;
}

/// The same, but on the CPU the result keeps the array alive.
inline ConstArray share(Backend& backend, const ConstArray& array) {
  return backend.device() == host ? array : borrow(backend, array);
}

inline ConstArray shared_array(HostMatrix matrix) {
  const auto owner = std::make_shared<HostMatrix>(std::move(matrix));
  return {owner->view(), owner};
}

/// Of a dense matrix in host memory.
inline HostMatrix host_copy(ConstMatrix matrix) {
  HostMatrix result;
  result.rows = matrix.rows;
  result.cols = matrix.cols;
  result.values.assign(matrix.data, matrix.data + matrix.size());
  return result;
}

inline HostMatrix download(Backend& backend, ConstMatrix matrix) {
  const Array dense = matrix.stride == matrix.rows ? Array{} : clone(backend, matrix);
  HostMatrix result(matrix.rows, matrix.cols);
  backend.download(dense.memory ? dense.data : matrix.data, result.values.data(),
                   matrix.size() * bytes_per_value);
  return result;
}

/// A dense array in host memory, without a copy where it is there already.
inline ConstArray to_host(Backend& backend, const ConstArray& array) {
  return backend.device() == host ? array : shared_array(download(backend, array));
}

}  // namespace gprelm::detail
