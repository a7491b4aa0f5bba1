// Arrays by name: the form in which the parts of a model are saved, and sent to other processes.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backend/array.hpp"

namespace gprelm::detail {

struct Tensor {
  enum class Type { float64, float32, int64, int32, uint8 };

  ConstArray values;          ///< Dense, in host memory. They are doubles whatever the type.
  Type type = Type::float64;  ///< What a file holds them as. They must fit it.
};

/// Stored values come from outside, so each is checked as it is taken. A failure is an `Error` of
/// `Code::file` that names the tensor.
struct Tensors {
  /// Stands for any length above 0.
  static constexpr Index any = -1;

  std::map<std::string, Tensor> by_name;

  /// An empty array is left out.
  void put(const std::string& name, ConstArray values, Tensor::Type type = Tensor::Type::float64);
  /// Only the lower triangle, column by column.
  void put_triangle(const std::string& name, ConstMatrix square);
  /// Adds all of `others`, with `prefix` before their names.
  void put_all(const std::string& prefix, const Tensors& others);

  [[nodiscard]] bool has(const std::string& name) const { return by_name.contains(name); }

  /// Removes a tensor, which must have this shape and finite values.
  ConstArray take(const std::string& name, Index rows, Index cols);
  /// The same for a table, one row to a column, whose values the caller is to check.
  ConstArray take_unchecked(const std::string& name, Index rows, Index cols);
  /// The same for a single column.
  std::vector<double> take_list(const std::string& name, Index size);
  /// Undoes `put_triangle`, with zeros above the diagonal.
  ConstArray take_triangle(const std::string& name, Index order);
  /// Undoes `put_all`.
  Tensors take_all(const std::string& prefix);

  /// Whether the names, shapes and values are the same.
  bool operator==(const Tensors& other) const;
};

/// Throws, unless `condition` holds, that a model's `part` does not agree with the rest of it.
void require_consistent(bool condition, std::string_view part);

bool is_whole_in(double value, Index low, Index high);
/// Of the values of a dense matrix.
bool all_whole_in(ConstMatrix values, Index low, Index high);
bool all_within(ConstMatrix values, double low, double high);

/// These do not own the values, which must outlive them.
inline ConstArray viewed(const HostMatrix& matrix) { return {matrix.view(), nullptr}; }
inline ConstArray viewed(const std::vector<double>& list) {
  return {{list.data(), std::ssize(list), 1, std::ssize(list)}, nullptr};
}

}  // namespace gprelm::detail
