// Whole numbers in few bits: exponential Golomb codes, whose order suits each run of 64 numbers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/array.hpp"

namespace gprelm::detail {

/// A column of bytes. The numbers' magnitudes must be below 2^61.
ConstArray encode_wholes(std::span<const std::int64_t> numbers);

/// Throws if the bytes are not such a code. A number takes at least one bit, so a small file cannot
/// ask for many.
std::vector<std::int64_t> decode_wholes(ConstMatrix bytes);

}  // namespace gprelm::detail
