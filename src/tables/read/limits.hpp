// What a table may hold. The limits on columns, classes and numbers are those of a model.
#pragma once

#include <cstddef>

namespace gprelm::tables {

inline constexpr std::size_t longest_line = std::size_t{64} << 20U;  ///< Bytes in a row of text.
inline constexpr std::size_t most_columns = 131'072;
/// In one input, for a fit that makes an input of each, and for one that encodes their effects.
inline constexpr std::size_t most_categories = 65'536;
inline constexpr std::size_t most_categories_as_effects = std::size_t{1} << 24U;
inline constexpr std::size_t most_classes = 8'192;
inline constexpr double largest_number = 1e100;

}  // namespace gprelm::tables
