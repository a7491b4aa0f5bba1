#include "whole_product.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include "problem.hpp"

namespace gprelm::bench {
namespace {

using namespace detail;

/// One feature's value in each row.
std::vector<std::int64_t> feature_values(const WholeBlock& block, Index feature) {
  const int largest = largest_whole(block.bits);
  std::vector<std::int64_t> values;
  values.reserve(block.count);
  for (const double fraction : uniform(block.count, feature)) {
    values.push_back(static_cast<std::int64_t>(fraction * (2 * largest + 1)) - largest);
  }
  return values;
}

/// The block's bytes, in the layout of the CPU or of a GPU.
std::vector<std::int8_t> laid_out(const WholeBlock& block, int device) {
  std::vector<std::int8_t> bytes(WholeBlock::bytes(block.width, block.count));
  for (Index feature = 0; feature < block.width; ++feature) {
    const std::vector<std::int64_t> values = feature_values(block, feature);
    for (Index row = 0; row < block.count; ++row) {
      const auto value = static_cast<std::int16_t>(values[row]);
      if (device == host) {
        std::memcpy(&bytes[2 * block.cpu_offset(feature, row)], &value, sizeof value);
        continue;
      }
      const auto low = static_cast<std::int8_t>(value);
      bytes[block.cuda_offset(feature, row, 0)] = low;
      bytes[block.cuda_offset(feature, row, 1)] = static_cast<std::int8_t>((value - low) / 256);
    }
  }
  return bytes;
}

template <class T>
std::shared_ptr<void> copy_to(Backend& backend, const std::vector<T>& values) {
  const Index bytes = std::ssize(std::as_bytes(std::span(values)));
  auto memory = backend.allocate(bytes);
  backend.upload(values.data(), memory.get(), bytes);
  return memory;
}

}  // namespace

WholeProduct::WholeProduct(Backend& backend, Index width, Index rows, int bits)
    : backend_(backend), block_{.width = width, .count = rows, .bits = bits} {
  block_memory_ = copy_to(backend, laid_out(block_, backend.device()));
  block_.data = block_memory_.get();
  const Index order = padded(width);
  sums_memory_ = copy_to(backend, std::vector<std::int64_t>(order * order));
  sums_ = {static_cast<std::int64_t*>(sums_memory_.get()), order, order, order};
}

void WholeProduct::check_once_added() const {
  std::vector<std::int64_t> sums(sums_.size());
  backend_.download(sums_.data, sums.data(), sums_.size() * Index{sizeof(std::int64_t)});
  // A prime step meets the tiles of a product at a different place each time.
  constexpr Index step = 61;
  for (Index i = block_.width - 1; i >= 0; i -= step) {
    const std::vector<std::int64_t> left = feature_values(block_, i);
    for (Index j = i; j >= 0; j -= step) {
      const std::vector<std::int64_t> right = feature_values(block_, j);
      std::int64_t expected = 0;
      for (Index row = 0; row < block_.count; ++row) expected += left[row] * right[row];
      if (const std::int64_t sum = sums[i + j * sums_.stride]; sum != expected) {
        throw std::runtime_error(
            fmt::format("the sum at ({}, {}) is {}, and should be {}", i, j, sum, expected));
      }
    }
  }
}

}  // namespace gprelm::bench
