// Features as whole numbers, whose products add up exactly.
#pragma once

#include <cstdint>

#include "backend/matrix.hpp"

namespace gprelm::detail {

/// Vector units and tensor cores take features in groups of this many.
inline constexpr Index feature_group = 16;

GPRELM_ANYWHERE constexpr Index padded(Index features) {
  return ceil_div(features, feature_group) * feature_group;
}

/// The largest magnitude of a whole number of so many bits, 8 to 16. At 16 it is what two signed
/// bytes can hold, as 256 * high + low with |high| at most 127.
GPRELM_ANYWHERE constexpr int largest_whole(int bits) {
  return bits == 16 ? 32639 : (1 << (bits - 1)) - 1;
}

/// `width` whole numbers for each of `count` rows, none beyond `largest_whole(bits)`, and zeros up
/// to `padded(width)`. Each back end lays them out as its products need: see `cpu_offset` and
/// `cuda_offset`. Either way, the rows from `count` up to the next multiple of 16 are zeros.
struct WholeBlock {
  void* data = nullptr;  ///< Aligned to 64 bytes.
  Index width = 0;
  Index count = 0;
  int bits = 16;

  /// Room for either layout.
  [[nodiscard]] static constexpr Index bytes(Index width, Index count) {
    return 2 * padded(width) * (ceil_div(count, 128) * 128 + 16);
  }

  /// The CPU has 16-bit values. A group of features is contiguous, and within it two consecutive
  /// rows are neighbours, as its multiply-add of pairs wants them.
  [[nodiscard]] Index cpu_offset(Index feature, Index row) const {
    return feature / feature_group * feature_group * cpu_pitch() + row / 2 * 2 * feature_group +
           feature % feature_group * 2 + row % 2;
  }
  /// An odd multiple of 16, so that the groups do not compete for the same sets of the cache.
  [[nodiscard]] Index cpu_pitch() const { return padded(count) | 16; }

  /// A GPU has signed bytes, with each feature's rows contiguous, as cuBLAS's fast kernels want
  /// them. Above 8 bits a value is 256 * high + low: slice 0 has the low bytes, and slice 1 the
  /// high.
  [[nodiscard]] GPRELM_ANYWHERE Index cuda_offset(Index feature, Index row, int slice) const {
    return (slice * padded(width) + feature) * cuda_pitch() + row;
  }
  [[nodiscard]] GPRELM_ANYWHERE Index cuda_pitch() const { return ceil_div(count, 128) * 128; }
};

/// Sums of products of whole numbers. At 16 bits they hold 8.6e9 rows.
using WholeSums = MatrixOf<std::int64_t>;

struct RowsToRound;
struct CandidateScoring;

}  // namespace gprelm::detail
