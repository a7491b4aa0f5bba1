// Reading numbers is most of what a large CSV file costs. This reads the usual ones in half to two
// thirds of the time of std::from_chars, with the same result, and leaves all others to it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tables/read/spelling.hpp"

namespace gprelm::tables {
namespace decimal {

__extension__ using Wide = unsigned __int128;

/// Any 19 digits fit in 64 bits, and so does 5^27.
inline constexpr int most_digits = 19;
inline constexpr int most_places = 27;
/// More than `read_decimal` looks at: a sign, 20 digits, a point, three words and an exponent.
inline constexpr std::ptrdiff_t most_bytes = 56;

/// `mantissa` is 10^-places in units of `scale`, rounded down.
struct Reciprocal {
  std::uint64_t mantissa;
  double scale;  ///< A power of two.
};

inline constexpr auto reciprocals = [] {
  std::array<Reciprocal, most_places + 1> all{};
  std::uint64_t fives = 1;
  for (int places = 0; places <= most_places; ++places, fives *= 5) {
    const int shift = 63 + static_cast<int>(std::bit_width(fives - 1));
    all[places] = {static_cast<std::uint64_t>((Wide{1} << shift) / fives), 1};
    for (int halving = 0; halving < shift + places; ++halving) all[places].scale /= 2;
  }
  return all;
}();

/// Appends the digits at `at` to `whole`, up to 24 of them, and returns their count. Fractions are
/// long and of uneven length, so it takes eight bytes at once.
inline int take_fraction(const char*& at, std::uint64_t& whole) {
  static constexpr std::array<std::uint64_t, 9> powers{1,      10,      100,      1000,     10000,
                                                       100000, 1000000, 10000000, 100000000};
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  int total = 0;
  for (int word = 0; word < 3 && total == 8 * word; ++word) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at + total, sizeof bytes);
    bytes ^= '0' * each_byte;
    // Adding 118 sets the top bit of a byte that is over 9.
    const int count = std::countr_zero((bytes | (bytes + 118 * each_byte)) & (128 * each_byte)) / 8;
    bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
    // Neighbours join into numbers of two digits, then four, then eight.
    bytes = (bytes * 10 + (bytes >> 8U)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16U)) & 0x0000ffff0000ffff;
    whole = whole * powers[count] + ((bytes * 10000 + (bytes >> 32U)) & 0xffffffff);
    total += count;
  }
  at += total;
  return total;
}

}  // namespace decimal

/// Reads a number such as -12.5 or 1.25e+01, and returns where it ends. It returns null instead for
/// other text, near the end of the text, or if it is unsure of the nearest double.
inline const char* read_decimal(const char* at, const char* end, double& value) {
  if (end - at < decimal::most_bytes) return nullptr;
  const bool negative = *at == '-';
  at += static_cast<int>(negative);
  std::uint64_t whole = 0;
  int digits = 0;
  for (; digits <= decimal::most_digits && is_digit(*at); ++digits)
    whole = 10 * whole + (*at++ - '0');
  int places = *at == '.' ? decimal::take_fraction(++at, whole) : 0;
  if (digits + places == 0 || digits + places > decimal::most_digits) return nullptr;
  if (*at == 'e' || *at == 'E') {
    if ((at[1] != '+' && at[1] != '-') || !is_digit(at[2]) || !is_digit(at[3]) || is_digit(at[4]))
      return nullptr;
    places += (at[1] == '-' ? 1 : -1) * (10 * (at[2] - '0') + (at[3] - '0'));
    if (places < 0 || places > decimal::most_places) return nullptr;
    at += 4;
  }

  // The exact quotient, in units of a power of two, lies between `below` and `below + 2`. If those
  // round to the same double, it does too.
  const auto [mantissa, scale] = decimal::reciprocals[places];
  const int shift = std::countl_zero(whole | 1U);
  const auto below = static_cast<std::int64_t>(decimal::Wide{whole << shift} * mantissa >> 65U);
  const auto rounded = static_cast<double>(below);
  if (rounded != static_cast<double>(below + 2) && whole != 0) return nullptr;
  // The bits of ±2^(65 - shift), which undoes the two shifts.
  const auto undo =
      static_cast<std::uint64_t>(2048 * static_cast<int>(negative) + 1023 + 65 - shift);
  value = rounded * scale * std::bit_cast<double>(undo << 52U);
  return at;
}

}  // namespace gprelm::tables
