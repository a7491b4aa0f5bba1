#include "support/edited_file.hpp"

#include <cstring>

#include "support/signature.hpp"

namespace gprelm::test {
namespace {

/// Calls `use` with a value of the element type that safetensors names so.
template <class Use>
void with_element_type(const std::string& type, const Use& use) {
  if (type == "F32") return use(float{});
  if (type == "I64") return use(std::int64_t{});
  if (type == "I32") return use(std::int32_t{});
  if (type == "U8") return use(std::uint8_t{});
  use(double{});
}

}  // namespace

EditedFile::EditedFile(std::string_view bytes) {
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  nlohmann::json index = nlohmann::json::parse(bytes.substr(8, length));
  version = index["__metadata__"]["format_version"];
  description = nlohmann::json::parse(index["__metadata__"]["model"].get<std::string>());
  index.erase("__metadata__");
  for (const auto& [name, entry] : index.items()) {
    Tensor tensor{entry["dtype"], HostMatrix(entry["shape"][1], entry["shape"][0])};
    const char* next = bytes.data() + 8 + length + entry["data_offsets"][0].get<std::size_t>();
    with_element_type(tensor.type, [&](auto element) {
      for (double& value : tensor.values.values) {
        std::memcpy(&element, std::exchange(next, next + sizeof element), sizeof element);
        value = static_cast<double>(element);
      }
    });
    tensors.emplace(name, std::move(tensor));
  }
}

Model EditedFile::load() const {
  nlohmann::json index;
  index["__metadata__"] = {{"checksum", std::string(16, '0')},
                           {"format", "gprelm"},
                           {"format_version", version},
                           {"model", description.dump()}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t start = data.size();
    const Values& values = tensor.values.values;
    with_element_type(tensor.type, [&](auto element) {
      for (const double value : values) {
        element = static_cast<decltype(element)>(value);
        data.append(reinterpret_cast<const char*>(&element), sizeof element);
      }
    });
    index[name] = {{"dtype", tensor.type},
                   {"shape", {tensor.values.cols, tensor.values.rows}},
                   {"data_offsets", {start, data.size()}}};
  }
  std::string header = index.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  std::string bytes = std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
  sign(bytes);
  return Model::from_bytes(bytes);
}

}  // namespace gprelm::test
