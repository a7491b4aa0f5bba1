#include "model/file/tensor_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/fail.hpp"

namespace gprelm::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

using nlohmann::json;
constexpr std::uint64_t longest_header = 100'000'000;  // As in safetensors' own reader.
constexpr std::string_view checksum_key = R"("checksum":")";
constexpr std::string_view blank_checksum = "0000000000000000";

/// Each step is one-to-one, so a change within any one 8-byte word always shows.
class Checksum {
 public:
  void add(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), sizeof word_ - filled_);
      std::memcpy(reinterpret_cast<char*>(&word_) + filled_, bytes.data(), count);
      bytes.remove_prefix(count);
      filled_ += count;
      if (filled_ < sizeof word_) return;
      state_ = with_word();
      word_ = filled_ = 0;
    }
  }
  /// Zeros complete the last word.
  [[nodiscard]] std::string text() const {
    return fmt::format("{:016x}", filled_ > 0 ? with_word() : state_);
  }

 private:
  [[nodiscard]] std::uint64_t with_word() const {
    return std::rotl((state_ ^ word_) * 0x9e3779b97f4a7c15ULL, 31);
  }

  std::uint64_t state_ = 1;
  std::uint64_t word_ = 0;
  std::size_t filled_ = 0;
};

void set_checksum(std::string& header, std::string_view digits) {
  const std::size_t at = header.find(checksum_key);
  if (at == std::string::npos) fail(Code::file, "it has no checksum");
  header.replace(at + checksum_key.size(), digits.size(), digits);
}

/// How a file holds the values of one `Tensor::Type`.
struct ElementType {
  std::string_view name;
  std::size_t bytes;
  void (*store)(std::span<const double> values, char* to);
  void (*load)(const char* from, std::span<double> values);

  template <class T>
  static constexpr ElementType of(std::string_view name) {
    const auto store = [](std::span<const double> values, char* to) {
      for (const double value : values) {
        const auto element = static_cast<T>(value);
        std::memcpy(std::exchange(to, to + sizeof(T)), &element, sizeof(T));
      }
    };
    const auto load = [](const char* from, std::span<double> values) {
      for (double& value : values) {
        T element{};
        std::memcpy(&element, std::exchange(from, from + sizeof(T)), sizeof(T));
        value = static_cast<double>(element);
      }
    };
    return {name, sizeof(T), store, load};
  }
};

/// In the order of `Tensor::Type`.
constexpr std::array element_types{ElementType::of<double>("F64"), ElementType::of<float>("F32"),
                                   ElementType::of<std::int64_t>("I64"),
                                   ElementType::of<std::int32_t>("I32"),
                                   ElementType::of<std::uint8_t>("U8")};

const ElementType& element_type(Tensor::Type type) {
  return element_types[static_cast<std::size_t>(type)];
}

/// Values are converted a piece at a time, so that no second copy of a large tensor is needed.
constexpr std::size_t piece_values = 1U << 13U;

void send_values(const Tensor& tensor, const ByteSink& sink) {
  const ElementType& type = element_type(tensor.type);
  std::string bytes;
  std::span left(tensor.values.data, static_cast<std::size_t>(tensor.values.size()));
  while (!left.empty()) {
    const auto piece = left.first(std::min(piece_values, left.size()));
    bytes.resize(piece.size() * type.bytes);
    type.store(piece, bytes.data());
    sink(bytes);
    left = left.subspan(piece.size());
  }
}

/// Reads no further than the size that it was told, so a false length cannot make it allocate.
class BoundedReader {
 public:
  BoundedReader(std::istream& stream, std::uint64_t size) : stream_(stream), left_(size) {}

  [[nodiscard]] bool finished() const { return left_ == 0; }

  void require(double bytes) const {
    if (bytes > static_cast<double>(left_)) fail(Code::file, "it is cut short");
  }

  std::string read(std::uint64_t count) {
    require(static_cast<double>(count));
    std::string bytes(count, ' ');
    if (!stream_.read(bytes.data(), static_cast<std::streamsize>(count))) {
      fail(Code::file, "reading it failed");
    }
    left_ -= count;
    return bytes;
  }

 private:
  std::istream& stream_;
  std::uint64_t left_;
};

Tensor read_tensor(const json& entry, BoundedReader& reader, Checksum& checksum) {
  const std::string name = entry.at("dtype");
  const auto* type = std::ranges::find(element_types, name, &ElementType::name);
  if (type == element_types.end()) fail(Code::file, "it has a tensor of the type {:?}", name);
  const auto [cols, rows] = entry.at("shape").get<std::array<std::uint32_t, 2>>();
  reader.require(static_cast<double>(rows) * cols * static_cast<double>(type->bytes));
  HostMatrix matrix(rows, cols);
  for (std::span left(matrix.values); !left.empty();) {
    const auto piece = left.first(std::min(piece_values, left.size()));
    const std::string bytes = reader.read(piece.size() * type->bytes);
    checksum.add(bytes);
    type->load(bytes.data(), piece);
    left = left.subspan(piece.size());
  }
  return {shared_array(std::move(matrix)), static_cast<Tensor::Type>(type - element_types.begin())};
}

int version_of(const json& index) {
  const json metadata = index.is_object() ? index.value("__metadata__", json()) : json();
  if (!metadata.is_object() || metadata.value("format", "") != "gprelm") {
    fail(Code::file, "it is not a gprelm model, or its header is damaged");
  }
  const std::string text = metadata.at("format_version");
  for (int version = 1; version <= format_version; ++version) {
    if (text == std::to_string(version)) return version;
  }
  fail(Code::file, "it has format version {}, and this gprelm reads only those up to {}; upgrade",
       text, format_version);
}

}  // namespace

void write_tensor_file(const TensorFile& file, const ByteSink& sink) {
  // With the widest types first, every tensor is aligned for readers that map the file.
  std::vector<std::pair<std::string, Tensor>> tensors(file.tensors.by_name.begin(),
                                                      file.tensors.by_name.end());
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& entry) { return element_type(entry.second.type).bytes; });

  json index{{"__metadata__",
              {{"checksum", blank_checksum},
               {"format", "gprelm"},
               {"format_version", std::to_string(file.version)},
               {"model", file.description}}}};
  Index offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const ElementType& type = element_type(tensor.type);
    const Index end = offset + tensor.values.size() * static_cast<Index>(type.bytes);
    index[name] = {{"dtype", type.name},
                   {"shape", {tensor.values.cols, tensor.values.rows}},
                   {"data_offsets", {offset, end}}};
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
  for (const auto& [name, tensor] : tensors) {
    send_values(tensor, [&](std::string_view bytes) { checksum.add(bytes); });
  }
  set_checksum(header, checksum.text());

  sink({reinterpret_cast<const char*>(&length), sizeof length});
  sink(header);
  for (const auto& [name, tensor] : tensors) send_values(tensor, sink);
}

TensorFile read_tensor_file(std::istream& stream, std::uint64_t size) {
  BoundedReader reader(stream, size);
  std::uint64_t length = 0;
  std::memcpy(&length, reader.read(sizeof length).data(), sizeof length);
  if (length > longest_header || length % 8 != 0) fail(Code::file, "it is not a gprelm model");
  std::string header = reader.read(length);
  const json index = json::parse(
      header,
      [](int depth, json::parse_event_t /*event*/, const json& /*value*/) { return depth < 8; },
      false);
  TensorFile file{version_of(index), index.at("__metadata__").at("model")};

  Checksum checksum;
  set_checksum(header, blank_checksum);
  checksum.add(header);
  // The tensors follow one another without gaps, so their offsets need only give their order.
  std::multimap<std::uint64_t, std::string> by_offset;
  for (const auto& [name, entry] : index.items()) {
    if (name != "__metadata__") by_offset.emplace(entry.at("data_offsets").at(0), name);
  }
  for (const auto& [offset, name] : by_offset) {
    file.tensors.by_name[name] = read_tensor(index.at(name), reader, checksum);
  }
  if (!reader.finished() || index.at("__metadata__").at("checksum") != checksum.text()) {
    fail(Code::file, "it is damaged: its checksum does not match");
  }
  return file;
}

}  // namespace gprelm::detail
