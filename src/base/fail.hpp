#pragma once

#include <fmt/format.h>

#include <utility>

#include "gprelm/error.hpp"

namespace gprelm::detail {

using Code = Error::Code;

template <class... Args>
[[noreturn]] void fail(Code code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// The same for one value of the caller's.
template <class... Args>
[[noreturn]] void fail_at(Error::Place place, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Code::data, fmt::format(format, std::forward<Args>(args)...), place);
}

}  // namespace gprelm::detail
