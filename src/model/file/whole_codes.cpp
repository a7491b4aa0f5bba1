#include "model/file/whole_codes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/tensors.hpp"

namespace gprelm::detail {
namespace {

constexpr std::size_t run_length = 64;
constexpr unsigned order_bits = 6;
constexpr unsigned count_bits = 48;

/// Bits fill each byte from its lowest, and a number's lowest bit comes first.
class BitWriter {
 public:
  void put(std::uint64_t value, unsigned bits) {
    for (unsigned bit = 0; bit < bits; ++bit, ++size_) {
      if (size_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= ((value >> bit) & 1U) << (size_ % 8);
    }
  }

  [[nodiscard]] ConstArray bytes() const {
    HostMatrix column(std::ssize(bytes_), 1);
    std::ranges::copy(bytes_, column.values.begin());
    return shared_array(std::move(column));
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t size_ = 0;
};

class BitReader {
 public:
  explicit BitReader(ConstMatrix bytes) {
    require_consistent(all_whole_in(bytes, 0, 255), "packed tensor");
    bytes_.assign(bytes.data, bytes.data + bytes.size());
  }

  [[nodiscard]] std::size_t bits_left() const { return 8 * bytes_.size() - done_; }

  std::uint64_t take(unsigned bits) {
    require_consistent(bits <= bits_left(), "packed tensor");
    std::uint64_t value = 0;
    for (unsigned bit = 0; bit < bits; ++bit, ++done_) {
      value |= ((std::uint64_t{bytes_[done_ / 8]} >> (done_ % 8)) & 1U) << bit;
    }
    return value;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t done_ = 0;
};

/// 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
std::uint64_t folded(std::int64_t number) {
  return static_cast<std::uint64_t>(number < 0 ? -2 * number - 1 : 2 * number);
}

/// How many bits the value has beyond `order`.
unsigned excess_bits(std::uint64_t value, unsigned order) {
  return static_cast<unsigned>(std::bit_width(value >> order));
}

unsigned best_order(std::span<const std::int64_t> run) {
  std::pair best{SIZE_MAX, 0U};
  for (unsigned order = 0; order < 63; ++order) {
    std::size_t bits = run.size() * order;
    if (bits >= best.first) break;
    for (const std::int64_t number : run)
      bits += std::max(2 * excess_bits(folded(number), order), 1U);
    best = std::min(best, {bits, order});
  }
  return best.second;
}

}  // namespace

ConstArray encode_wholes(std::span<const std::int64_t> numbers) {
  BitWriter writer;
  writer.put(numbers.size(), count_bits);
  for (std::size_t first = 0; first < numbers.size(); first += run_length) {
    const auto run = numbers.subspan(first, std::min(run_length, numbers.size() - first));
    const unsigned order = best_order(run);
    writer.put(order, order_bits);
    for (const std::int64_t number : run) {
      // So many zeros and a one tell the excess. If there is any, the top bit need not be written.
      const unsigned excess = excess_bits(folded(number), order);
      writer.put(std::uint64_t{1} << excess, excess + 1);
      writer.put(folded(number), order + std::max(excess, 1U) - 1);
    }
  }
  return writer.bytes();
}

std::vector<std::int64_t> decode_wholes(ConstMatrix bytes) {
  BitReader reader(bytes);
  const std::uint64_t count = reader.take(count_bits);
  require_consistent(count <= reader.bits_left(), "packed tensor");
  std::vector<std::int64_t> numbers(count);
  unsigned order = 0;
  for (std::size_t at = 0; at < count; ++at) {
    if (at % run_length == 0) order = static_cast<unsigned>(reader.take(order_bits));
    unsigned excess = 0;
    while (reader.take(1) == 0 && excess < 64) ++excess;
    require_consistent(order + excess <= 62, "packed tensor");
    const unsigned bits = order + std::max(excess, 1U) - 1;
    const std::uint64_t value = reader.take(bits) | (excess > 0 ? std::uint64_t{1} << bits : 0);
    const auto half = static_cast<std::int64_t>(value / 2);
    numbers[at] = value % 2 == 0 ? half : -half - 1;
  }
  return numbers;
}

}  // namespace gprelm::detail
