#pragma once

#include <array>
#include <string_view>

#include "gprelm/options.hpp"

namespace gprelm::detail {

/// In the order of `Method`.
inline constexpr std::array<std::string_view, 5> method_names{"correlation", "rbf", "polynomial",
                                                              "elm", "multilayer"};

inline std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

/// Whether the method has no finite features, and so needs the N x N matrix.
inline bool uses_kernel(Method method) {
  return method == Method::rbf || method == Method::polynomial;
}

}  // namespace gprelm::detail
