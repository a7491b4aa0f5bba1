// The container of a model file: the safetensors layout, with a version and a checksum.
#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <string_view>

#include "data/tensors.hpp"

namespace gprelm::detail {

/// The version that is written. All from 1 up to it are read.
inline constexpr int format_version = 2;

/// A matrix of r rows and c columns is held as the tensor of shape [c, r].
struct TensorFile {
  int version = format_version;
  std::string description{};  ///< Kept in the metadata.
  Tensors tensors{};
};

using ByteSink = std::function<void(std::string_view bytes)>;

void write_tensor_file(const TensorFile& file, const ByteSink& sink);

/// `stream` has `size` bytes. Throws `Error` with the bare reason, or one of nlohmann's exceptions.
TensorFile read_tensor_file(std::istream& stream, std::uint64_t size);

}  // namespace gprelm::detail
