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

/// In the order of `Layer`.
inline constexpr std::array<std::string_view, 2> layer_names{"grown", "random"};

inline std::string_view name_of(Layer layer) { return layer_names[layer == Layer::grown ? 0 : 1]; }

/// Whether the method has no finite features, and so needs the N x N matrix.
inline bool uses_kernel(Method method) {
  return method == Method::rbf || method == Method::polynomial;
}

}  // namespace gprelm::detail
