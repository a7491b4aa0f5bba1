// The container of a model file: the safetensors layout, with a version and a checksum.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "backend/matrix.hpp"

namespace gprelm::detail {

inline constexpr int format_version = 1;

/// `description` is kept in the metadata. A dense matrix of r rows and c columns becomes the
/// float64 tensor of shape [c, r].
void write_tensor_file(const std::filesystem::path& path, const std::string& description,
                       const std::map<std::string, ConstMatrix>& tensors);

/// Throws unless `text` can be saved, so that a fit finds out before it starts.
void require_utf8(const std::string& text);

struct TensorFile {
  std::string description;
  std::map<std::string, HostMatrix> tensors;
};

/// Throws `Error` with the bare reason, or one of nlohmann's exceptions.
TensorFile read_tensor_file(const std::filesystem::path& path);

}  // namespace gprelm::detail
