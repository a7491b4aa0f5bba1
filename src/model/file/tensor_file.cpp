#include "model/file/tensor_file.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string_view>

#include "backend/array.hpp"
#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

using nlohmann::json;
constexpr std::uint64_t longest_header = 100'000'000;  // As in safetensors' own reader.
constexpr std::string_view checksum_key = R"("checksum":")";
const std::string blank_checksum(16, '0');

/// Each step is one-to-one, so a change within any one 8-byte word always shows.
class Checksum {
 public:
  void add(std::string_view bytes) {
    for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, 8);
      state_ = std::rotl((state_ ^ word) * 0x9e3779b97f4a7c15ULL, 31);
    }
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 1;
};

std::string_view bytes_of(ConstMatrix matrix) {
  return {reinterpret_cast<const char*>(matrix.data),
          static_cast<std::size_t>(matrix.size() * bytes_per_value)};
}

void set_checksum(std::string& header, std::string_view digits) {
  const std::size_t at = header.find(checksum_key);
  if (at == std::string::npos) fail(Code::file, "it has no checksum");
  header.replace(at + checksum_key.size(), digits.size(), digits);
}

void check_version(const json& header) {
  const json metadata = header.is_object() ? header.value("__metadata__", json()) : json();
  if (!metadata.is_object() || metadata.value("format", "") != "gprelm") {
    fail(Code::file, "it is not a gprelm model, or its header is damaged");
  }
  if (const std::string version = metadata.at("format_version");
      version != std::to_string(format_version)) {
    fail(Code::file, "it has format version {}, and this gprelm reads only version {}; upgrade",
         version, format_version);
  }
}

}  // namespace

void write_tensor_file(const Sink& sink, const std::string& description,
                       const std::map<std::string, ConstMatrix>& tensors) {
  json index{{"__metadata__",
              {{"checksum", blank_checksum},
               {"format", "gprelm"},
               {"format_version", std::to_string(format_version)},
               {"model", description}}}};
  Index offset = 0;
  for (const auto& [name, matrix] : tensors) {
    const Index end = offset + matrix.size() * bytes_per_value;
    index[name] = {
        {"dtype", "F64"}, {"shape", {matrix.cols, matrix.rows}}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string header = index.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  if (length > longest_header) {
    fail(Code::file, "the model's names take {} bytes; the limit is {}", length, longest_header);
  }

  Checksum checksum;
  checksum.add(header);
  for (const auto& [name, matrix] : tensors) checksum.add(bytes_of(matrix));
  set_checksum(header, checksum.text());

  sink({reinterpret_cast<const char*>(&length), sizeof length});
  sink(header);
  for (const auto& [name, matrix] : tensors) sink(bytes_of(matrix));
}

void require_utf8(const std::string& text) {
  try {
    static_cast<void>(json(text).dump());
  } catch (const json::exception&) {
    fail(Code::data, "the name {:?} is not UTF-8", text);
  }
}

TensorFile read_tensor_file(std::istream& file, std::uint64_t left) {
  const auto require_bytes = [&](double bytes) {
    if (bytes > static_cast<double>(left)) fail(Code::file, "it is cut short");
  };
  const auto read = [&](void* to, std::uint64_t bytes) {
    require_bytes(static_cast<double>(bytes));
    if (!file.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes))) {
      fail(Code::file, "reading it failed");
    }
    left -= bytes;
  };

  std::uint64_t length = 0;
  read(&length, sizeof length);
  if (length > longest_header || length % 8 != 0) fail(Code::file, "it is not a gprelm model");
  require_bytes(static_cast<double>(length));
  std::string header(length, ' ');
  read(header.data(), length);
  const json index = json::parse(
      header,
      [](int depth, json::parse_event_t /*event*/, const json& /*value*/) { return depth < 8; },
      false);
  check_version(index);

  Checksum checksum;
  set_checksum(header, blank_checksum);
  checksum.add(header);
  TensorFile result{index.at("__metadata__").at("model"), {}};
  for (const auto& [name, entry] : index.items()) {  // By name, as they were written.
    if (name == "__metadata__") continue;
    const auto [cols, rows] = entry.at("shape").get<std::array<std::uint32_t, 2>>();
    require_bytes(static_cast<double>(rows) * cols * bytes_per_value);
    HostMatrix& matrix = result.tensors[name] = {rows, cols};
    read(matrix.values.data(), bytes_of(matrix.view()).size());
    checksum.add(bytes_of(matrix.view()));
  }
  if (left != 0 || index.at("__metadata__").at("checksum") != checksum.text()) {
    fail(Code::file, "it is damaged: its checksum does not match");
  }
  return result;
}

}  // namespace gprelm::detail
