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

/// In the order of `NodeKind`.
inline constexpr std::array<std::string_view, 3> node_kind_names{"ridge", "box", "local"};

inline std::string_view name_of(NodeKind kind) {
  return node_kind_names.at(static_cast<std::size_t>(kind));
}

/// In the order of `Transform`.
inline constexpr std::array<std::string_view, 3> transform_names{"none", "log", "log1p"};

inline std::string_view name_of(Transform transform) {
  return transform_names.at(static_cast<std::size_t>(transform));
}

/// Whether a fit encodes a category by its effects, at a cost that does not grow with the levels.
/// Other fits make an input of each level. The options may still lack their defaults.
inline bool encodes_effects(const FitOptions& options) {
  return options.method == Method::correlation && options.layer != Layer::random &&
         options.layer_weights.data == nullptr;
}

/// Whether the method is a kernel on the hidden layer's outputs.
inline bool uses_kernel(Method method) {
  return method == Method::rbf || method == Method::polynomial;
}

/// Whether a fit has no finite features, and so needs that kernel's N x N matrix.
inline bool needs_kernel_matrix(const FitOptions& options) {
  return uses_kernel(options.method) && !options.centres;
}

}  // namespace gprelm::detail
