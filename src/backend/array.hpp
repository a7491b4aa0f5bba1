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
};

using Array = ArrayOf<double>;
using ConstArray = ArrayOf<const double>;

/// Its values are unset.
inline Array make_array(Backend& backend, Index rows, Index cols) {
  auto memory = backend.allocate(rows * cols * bytes_per_value);
  auto* data = static_cast<double*>(memory.get());
  return {{data, rows, cols, rows}, std::move(memory)};
}

inline Array zeros(Backend& backend, Index rows, Index cols) {
  Array array = make_array(backend, rows, cols);
  backend.shift(0, 0, array);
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

inline Array upload(Backend& backend, const HostMatrix& matrix) {
  Array array = make_array(backend, matrix.rows, matrix.cols);
  backend.upload(matrix.values.data(), array.data, array.size() * bytes_per_value);
  return array;
}

/// `matrix` where the back end can read it. The CPU makes no copy, so `matrix` must stay alive.
inline ConstArray borrow(Backend& backend, const HostMatrix& matrix) {
  if (backend.device() == host) return {matrix.view(), nullptr};
  const Array array = upload(backend, matrix);
  return {array, array.memory};
}
ConstArray borrow(Backend& backend, HostMatrix&& matrix) = delete;

inline HostMatrix download(Backend& backend, ConstMatrix matrix) {
  const Array dense = matrix.stride == matrix.rows ? Array{} : clone(backend, matrix);
  HostMatrix result(matrix.rows, matrix.cols);
  backend.download(dense.memory ? dense.data : matrix.data, result.values.data(),
                   matrix.size() * bytes_per_value);
  return result;
}

}  // namespace gprelm::detail
