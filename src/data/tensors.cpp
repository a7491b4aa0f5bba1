#include "data/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

std::span<const double> values_of(ConstMatrix dense) {
  return {dense.data, static_cast<std::size_t>(dense.size())};
}

}  // namespace

void require_consistent(bool condition, std::string_view part) {
  if (!condition) fail(Code::file, "its {} does not agree with the rest of it", part);
}

bool is_whole_in(double value, Index low, Index high) {
  return Rule{static_cast<double>(low), static_cast<double>(high), true}.allows(value);
}

bool all_whole_in(ConstMatrix values, Index low, Index high) {
  return std::ranges::all_of(values_of(values),
                             [&](double each) { return is_whole_in(each, low, high); });
}

bool all_within(ConstMatrix values, double low, double high) {
  return std::ranges::all_of(values_of(values), [&](double each) {
    return Rule{low, high}.allows(each);
  });
}

void Tensors::put(const std::string& name, ConstArray values, Tensor::Type type) {
  if (!values.empty()) by_name[name] = {std::move(values), type};
}

void Tensors::put_triangle(const std::string& name, ConstMatrix square) {
  HostMatrix list(square.rows * (square.rows + 1) / 2, 1);
  double* next = list.values.data();
  for (Index j = 0; j < square.cols; ++j) next = std::copy_n(&square(j, j), square.rows - j, next);
  put(name, shared_array(std::move(list)));
}

void Tensors::put_all(const std::string& prefix, const Tensors& others) {
  for (const auto& [name, tensor] : others.by_name) by_name[prefix + name] = tensor;
}

ConstArray Tensors::take_unchecked(const std::string& name, Index rows, Index cols) {
  auto entry = by_name.extract(name);
  require_consistent(!entry.empty(), name);
  ConstArray& array = entry.mapped().values;
  const auto fits = [](Index side, Index wanted) {
    return wanted == any ? side > 0 : side == wanted;
  };
  require_consistent(fits(array.rows, rows) && fits(array.cols, cols), name);
  return std::move(array);
}

ConstArray Tensors::take(const std::string& name, Index rows, Index cols) {
  ConstArray array = take_unchecked(name, rows, cols);
  require_consistent(
      std::ranges::all_of(values_of(array), [](double value) { return std::isfinite(value); }),
      name);
  return array;
}

std::vector<double> Tensors::take_list(const std::string& name, Index size) {
  return host_copy(take(name, size, 1)).values;
}

ConstArray Tensors::take_triangle(const std::string& name, Index order) {
  const ConstArray list = take(name, order * (order + 1) / 2, 1);
  HostMatrix square(order, order);
  const double* next = list.data;
  for (Index j = 0; j < order; next += order - j, ++j) std::copy_n(next, order - j, &square(j, j));
  return shared_array(std::move(square));
}

Tensors Tensors::take_all(const std::string& prefix) {
  Tensors taken;
  for (auto at = by_name.lower_bound(prefix); at != by_name.end() && at->first.starts_with(prefix);
       at = by_name.erase(at)) {
    taken.by_name[at->first.substr(prefix.size())] = std::move(at->second);
  }
  return taken;
}

bool Tensors::operator==(const Tensors& other) const {
  return std::ranges::equal(by_name, other.by_name, [](const auto& ours, const auto& theirs) {
    const ConstMatrix a = ours.second.values;
    const ConstMatrix b = theirs.second.values;
    return ours.first == theirs.first && a.rows == b.rows &&
           std::ranges::equal(values_of(a), values_of(b));
  });
}

}  // namespace gprelm::detail
