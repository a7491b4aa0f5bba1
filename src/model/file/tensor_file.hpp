// The container of a model file: the safetensors layout, with a version and a checksum.
#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <map>
#include <string>
#include <string_view>

#include "backend/matrix.hpp"

namespace gprelm::detail {

inline constexpr int format_version = 1;

using Sink = std::function<void(std::string_view bytes)>;

/// `description` is kept in the metadata. A dense matrix of r rows and c columns becomes the
/// float64 tensor of shape [c, r].
void write_tensor_file(const Sink& sink, const std::string& description,
                       const std::map<std::string, ConstMatrix>& tensors);

/// Throws unless `text` can be saved, so that a fit finds out before it starts.
void require_utf8(const std::string& text);

struct TensorFile {
  std::string description;
  std::map<std::string, HostMatrix> tensors;
};

/// `file` has `left` bytes. Throws `Error` with the bare reason, or one of nlohmann's exceptions.
TensorFile read_tensor_file(std::istream& file, std::uint64_t left);

}  // namespace gprelm::detail
