// What every C function needs: checked pointers going in, and a status coming out.
#pragma once

#include <exception>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/call.hpp"
#include "base/fail.hpp"
#include "gprelm/gprelm.h"
#include "gprelm/view.hpp"

namespace gprelm::detail::c {

/// For a misuse that the C++ API's types rule out.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

template <class T>
T* not_null(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse("{} is a null pointer", name);
  return pointer;
}

template <class T>
std::span<T> span_of(T* first, Index count, std::string_view name) {
  if (count < 0) refuse("{} has a count of {}", name, count);
  return {count == 0 ? first : not_null(first, name), static_cast<std::size_t>(count)};
}

/// What a C source's failure is thrown as.
struct SourceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string lines_of(const std::vector<std::string>& warnings);
void record_warnings(std::string lines);
gprelm_status record_error(const std::exception& error) noexcept;
void clear_error() noexcept;

/// Runs `body`, and turns what it throws into a status and this thread's last error.
template <class Body>
gprelm_status guarded(const Body& body) {
  const Call call;
  clear_error();
  record_warnings({});
  try {
    body();
    clear_error();  // A callback may have made a call that failed.
    return GPRELM_OK;
  } catch (const std::exception& error) {
    return record_error(error);
  }
}

/// Stores the handle that `make` returns, or null.
template <class Handle, class Make>
gprelm_status create(Handle** result, const Make& make) {
  Handle* made = nullptr;
  const gprelm_status status = guarded([&] {
    not_null(result, "result");
    made = make();
  });
  if (result != nullptr) *result = made;
  return status;
}

/// Fails because `what` is `given`, which is none of the `known` words.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view given,
                                 std::span<const std::string_view> known);

/// Values by name.
template <class T>
using Fields = std::vector<std::pair<std::string_view, T>>;

template <class T>
const T& look_up(const Fields<T>& fields, const char* name, std::string_view what) {
  not_null(name, "name");
  std::vector<std::string_view> names;
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
    names.push_back(key);
  }
  refuse_unknown(what, name, names);
}

}  // namespace gprelm::detail::c
