// One instruction multiplies two rows' 16-bit values and adds both products to a 32-bit sum. Those
// sums move to 64 bits before they could overflow: after 512 rows at 12 bits, and 32 at 14. At 16
// bits that would be every two rows, so one factor is split into its bytes, for two passes of 512.

#include "cpu/whole_syrk.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "backend/parallel.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/whole_syrk.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;
/// Each lane holds one feature of a pair of rows.
constexpr hn::CappedTag<std::int32_t, feature_group> tag;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(tag));
using Vector = hn::Vec<decltype(tag)>;

// A tile of sums takes 24 of AVX-512's 32 registers, or 8 of the 16 that the others have.
constexpr int tile_vectors = lanes == 16 ? 3 : 2;
constexpr Index tile_columns = lanes == 16 ? 8 : 4;
/// The pairs of rows in one pass over the sums.
constexpr Index most_pairs = 256;

// Highway 1.0 has no VNNI, which only some processors of a target have anyway. Assembly needs no
// target of its own.
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
bool target_has_vnni() { return __builtin_cpu_supports("avx512vnni"); }

template <bool Vnni>
HWY_INLINE void add_pairs(Vector a, Vector b, Vector& sum) {
  if constexpr (Vnni) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  } else {
    sum.raw = _mm512_add_epi32(sum.raw, _mm512_madd_epi16(a.raw, b.raw));
  }
}
#elif HWY_ARCH_X86_64 && HWY_TARGET == HWY_AVX2
bool target_has_vnni() {
  static const bool found = [] {
    std::array<unsigned, 4> answer{};
    auto& [eax, ebx, ecx, edx] = answer;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & bit_AVXVNNI) != 0;
  }();
  return found;
}

template <bool Vnni>
HWY_INLINE void add_pairs(Vector a, Vector b, Vector& sum) {
  if constexpr (Vnni) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
  } else {
    sum.raw = _mm256_add_epi32(sum.raw, _mm256_madd_epi16(a.raw, b.raw));
  }
}
#else
bool target_has_vnni() { return false; }

template <bool Vnni>
HWY_INLINE void add_pairs(Vector a, Vector b, Vector& sum) {
  const auto even = [](Vector v) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  sum = hn::Add(hn::Add(sum, hn::Mul(even(a), even(b))),
                hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
}
#endif

/// to += sum * 2^shift.
HWY_INLINE void widen(Vector sum, int shift, std::int64_t* to) {
  const hn::CappedTag<std::int64_t, std::max<Index>(lanes / 2, 1)> wide;
  const hn::Rebind<std::int32_t, decltype(wide)> narrow;
  alignas(64) std::array<std::int32_t, lanes> values;
  hn::Store(sum, tag, values.data());
  for (Index lane = 0; lane < lanes; lane += static_cast<Index>(hn::MaxLanes(wide))) {
    auto part = hn::PromoteTo(wide, hn::LoadU(narrow, &values[lane]));
    if (shift != 0) part = hn::ShiftLeftSame(part, shift);
    hn::StoreU(hn::Add(hn::LoadU(wide, to + lane), part), wide, to + lane);
  }
}

/// The work on one tile. In each operand, a pair of rows follows `feature_group` after the last.
struct Product {
  std::array<const std::int32_t*, tile_vectors> left;  ///< One for each vector.
  const std::int32_t* right;
  Index pairs;
  Index run;  ///< The pairs that 32-bit sums can take.
  int shift;
  std::int64_t* sums;
  Index stride;
};

template <bool Vnni, int Vectors>
HWY_NOINLINE void multiply(const Product& product) {
  const auto [left, right, pairs, run, shift, to, stride] = product;
  for (Index j = 0; j < tile_columns; ++j) {
    for (Index i = 0; i < Vectors * lanes; i += 8) hwy::Prefetch(to + j * stride + i);
  }
  for (Index first = 0; first < pairs; first += run) {
    std::array<std::array<Vector, Vectors>, tile_columns> sums;
#pragma GCC unroll 8
    for (auto& column : sums) {
#pragma GCC unroll 3
      for (Vector& sum : column) sum = hn::Zero(tag);
    }
    const Index end = std::min(pairs, first + run) * feature_group;
    for (Index at = first * feature_group; at < end; at += feature_group) {
      std::array<Vector, Vectors> a;
#pragma GCC unroll 3
      for (int i = 0; i < Vectors; ++i) a[i] = hn::LoadU(tag, left[i] + at);
      hwy::Prefetch(right + at + 16 * feature_group);
#pragma GCC unroll 8
      for (Index j = 0; j < tile_columns; ++j) {
        const Vector b = hn::Set(tag, right[at + j]);
#pragma GCC unroll 3
        for (int i = 0; i < Vectors; ++i) add_pairs<Vnni>(a[i], b, sums[j][i]);
      }
    }
#pragma GCC unroll 8
    for (Index j = 0; j < tile_columns; ++j) {
#pragma GCC unroll 3
      for (int i = 0; i < Vectors; ++i) widen(sums[j][i], shift, to + j * stride + i * lanes);
    }
  }
}

template <bool Vnni>
HWY_INLINE void multiply(const Product& product, Index vectors) {
  if (vectors == tile_vectors) return multiply<Vnni, tile_vectors>(product);
  vectors == 2 ? multiply<Vnni, 2>(product) : multiply<Vnni, 1>(product);
}

struct alignas(64) Pair {
  std::array<std::int32_t, feature_group> features;
};

/// Writes a vector of features as 256 * high + low.
HWY_INLINE void split(const std::int32_t* from, Index pairs, Pair* low, Pair* high) {
  for (Index pair = 0; pair < pairs; ++pair) {
    std::array<std::int16_t, 2 * lanes> lows;
    std::array<std::int16_t, 2 * lanes> highs;
    std::memcpy(lows.data(), from + pair * feature_group, sizeof lows);
    for (std::size_t i = 0; i < lows.size(); ++i) {
      highs[i] = static_cast<std::int16_t>((lows[i] + 128) >> 8);
      lows[i] = static_cast<std::int16_t>(lows[i] - 256 * highs[i]);
    }
    std::memcpy(low + pair, lows.data(), sizeof lows);
    std::memcpy(high + pair, highs.data(), sizeof highs);
  }
}

/// Adds so many pairs of rows, from `first`, to `vectors` vectors of rows of the sums, from `top`.
void add_band(WholeBlock a, Index first, Index pairs, Index top, Index vectors, WholeSums sums,
              bool vnni) {
  const auto feature = [&](Index index) {
    return static_cast<const std::int32_t*>(a.data) + a.cpu_offset(index, 2 * first) / 2;
  };
  const bool two_passes = a.bits > 14;
  const Index largest = largest_whole(a.bits);
  const Index run = INT32_MAX / (2 * largest * (two_passes ? 128 : largest));

  std::array<std::array<const std::int32_t*, tile_vectors>, 2> passes{};
  thread_local std::vector<Pair> bytes;
  if (two_passes) bytes.resize(2 * most_pairs * tile_vectors);
  for (Index i = 0; i < vectors; ++i) {
    passes[0][i] = feature(top + i * lanes);
    if (!two_passes) continue;
    Pair* low = &bytes[2 * i * most_pairs];
    split(passes[0][i], pairs, low, low + most_pairs);
    passes[0][i] = low->features.data();
    passes[1][i] = low[most_pairs].features.data();
  }

  for (int pass = 0; pass < (two_passes ? 2 : 1); ++pass) {
    for (Index col = 0; col < std::min(top + vectors * lanes, a.width); col += tile_columns) {
      const Index above = std::max<Index>(col - top, 0) / lanes;  // Vectors above the diagonal.
      Product product{
          {}, feature(col), pairs, run, 8 * pass, &sums(top + above * lanes, col), sums.stride};
      std::copy(passes[pass].begin() + above, passes[pass].end(), product.left.begin());
      vnni ? multiply<true>(product, vectors - above) : multiply<false>(product, vectors - above);
    }
  }
}

void whole_syrk(int threads, WholeBlock a, WholeSums sums, bool vnni) {
  const Index pairs = ceil_div(a.count, 2);
  const Index vectors = ceil_div(a.width, lanes);
  const auto flops = static_cast<double>(a.width * a.width) * static_cast<double>(a.count) / 4;
  // The widest bands come first, and the one that is not a whole tile high is the narrowest.
  parallel_for(useful_threads(threads, flops), ceil_div(vectors, tile_vectors), [&](Index band) {
    const Index end = vectors - band * tile_vectors;
    const Index start = std::max<Index>(end - tile_vectors, 0);
    for (Index first = 0; first < pairs; first += most_pairs) {
      add_band(a, first, std::min(most_pairs, pairs - first), start * lanes, end - start, sums,
               vnni);
    }
  });
}

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(target_has_vnni);
HWY_EXPORT(whole_syrk);

bool has_vnni() { return HWY_DYNAMIC_DISPATCH(target_has_vnni)(); }

void whole_syrk(int threads, WholeBlock a, WholeSums sums, bool vnni) {
  HWY_DYNAMIC_DISPATCH(whole_syrk)(threads, a, sums, vnni);
}

}  // namespace gprelm::detail::cpu
#endif
