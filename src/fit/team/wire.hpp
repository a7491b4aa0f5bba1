// Values as bytes, between processes of one build on machines of one kind.
#pragma once

#include <cstring>
#include <map>
#include <string>

#include <string_view>
#include <type_traits>
#include <vector>

#include "base/fail.hpp"
#include "features/node_group.hpp"
#include "gprelm/schema.hpp"

namespace gprelm::team {

/// Writes values, or reads them back. So one list of a type's fields serves both ways.
class Wire {
 public:
  Wire() = default;
  /// The bytes must outlast the reading.
  explicit Wire(std::string_view received) : unread_(received), reading_(true) {}

  template <class... Values>
  Wire& operator()(Values&... values) {
    (pass(values), ...);
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  requires std::is_trivially_copyable_v<T>
  void pass(T& value) { pass_bytes(&value, sizeof value); }

  template <class List>
  requires requires(List list) { list.resize(0); }
  void pass(List& list) {
    std::size_t size = list.size();
    pass(size);
    list.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename List::value_type>) {
      pass_bytes(list.data(), size * sizeof(typename List::value_type));
    } else {
      for (auto& value : list) pass(value);
    }
  }

  template <class Value>
  void pass(std::map<std::string, Value>& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) keys.push_back(entry.first);
    pass(keys);
    for (const std::string& key : keys) pass(map[key]);
  }

  void pass(detail::Tensor& tensor) {
    detail::HostMatrix values = detail::host_copy(tensor.values);
    (*this)(values, tensor.type);
    if (reading_) tensor.values = detail::shared_array(std::move(values));
  }
  void pass(detail::StoredGroup& group) {
    (*this)(group.kind, group.settings, group.tensors.by_name);
  }
  void pass(detail::HostMatrix& matrix) { (*this)(matrix.rows, matrix.cols, matrix.values); }
  void pass(Column& column) { (*this)(column.name, column.categories, column.date); }
  void pass(Schema& schema) { (*this)(schema.inputs, schema.targets, schema.metadata); }

  void pass_bytes(void* data, std::size_t size) {
    if (size == 0) return;
    if (!reading_) {
      bytes_.append(static_cast<const char*>(data), size);
      return;
    }
    if (size > unread_.size()) {
      detail::fail(Error::Code::data, "a message is cut short; do all ranks run the same gprelm?");
    }
    std::memcpy(data, unread_.data(), size);
    unread_.remove_prefix(size);
  }

  std::string bytes_;
  std::string_view unread_;
  bool reading_ = false;
};

}  // namespace gprelm::team
