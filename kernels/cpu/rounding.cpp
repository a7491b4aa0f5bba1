#include "cpu/rounding.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "backend/parallel.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gprelm::detail::cpu::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, feature_group> tag;
constexpr hn::RebindToUnsigned<decltype(tag)> words;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(tag));
using Vector = hn::Vec<decltype(tag)>;

/// A tile of hidden outputs is two vectors of nodes by eight rows.
constexpr Index tile_nodes = 2 * lanes;
constexpr Index tile_rows = 8;

/// As `float32_sigmoid`.
HWY_INLINE Vector sigmoid(Vector t) {
  t = hn::Min(hn::Max(t, hn::Set(tag, -sigmoid32::reach)), hn::Set(tag, sigmoid32::reach));
  const Vector rounded = hn::Add(t, hn::Set(tag, sigmoid32::rounder));
  const Vector r = hn::Sub(t, hn::Sub(rounded, hn::Set(tag, sigmoid32::rounder)));
  const Vector power = hn::BitCast(tag, hn::ShiftLeft<23>(hn::BitCast(words, rounded)));
  const Vector r2 = hn::Mul(r, r);
  const Vector even = hn::MulAdd(r2, hn::Set(tag, sigmoid32::even2), hn::Set(tag, 1));
  const Vector odd = hn::MulAdd(r2, hn::Set(tag, sigmoid32::odd3), hn::Set(tag, sigmoid32::odd1));
  const Vector below = hn::NegMulAdd(r, odd, even);
  return hn::Div(below, hn::MulAdd(power, hn::MulAdd(r, odd, even), below));
}

/// One tile, from `node`. `x` has the rows' first inputs, then their second ones, and so on. Each
/// row's outputs go `step` after those of the row before.
HWY_INLINE void activate(const Float32Layer& layer, Index node, const float* x, float* h,
                         Index step) {
  constexpr Index rows = lanes == 16 ? 8 : 4;  // As many as the registers hold.
  const float* left = layer.data + layer.offset(node);
  const float* right = layer.data + layer.offset(node + lanes);
  for (Index first = 0; first < tile_rows; first += rows) {
    std::array<Vector, 2 * rows> t;
#pragma GCC unroll 8
    for (Index row = 0; row < rows; ++row) {
      t[2 * row] = hn::LoadU(tag, left + layer.inputs * feature_group);
      t[2 * row + 1] = hn::LoadU(tag, right + layer.inputs * feature_group);
    }
    for (Index input = 0; input < layer.inputs; ++input) {
      const Vector left_weights = hn::LoadU(tag, left + input * feature_group);
      const Vector right_weights = hn::LoadU(tag, right + input * feature_group);
#pragma GCC unroll 8
      for (Index row = 0; row < rows; ++row) {
        const Vector value = hn::Set(tag, x[input * tile_rows + first + row]);
        t[2 * row] = hn::MulAdd(left_weights, value, t[2 * row]);
        t[2 * row + 1] = hn::MulAdd(right_weights, value, t[2 * row + 1]);
      }
    }
#pragma GCC unroll 16
    for (Index at = 0; at < 2 * rows; ++at) {
      hn::StoreU(sigmoid(t[at]), tag, h + (first + at / 2) * step + at % 2 * lanes);
    }
  }
}

/// Lays out a tile of rows for `activate`. Those past the last are zeros.
template <class T>
HWY_INLINE void pack_tile(MatrixOf<const T> inputs, Index first, float* x) {
  for (Index row = 0; row < tile_rows; ++row) {
    for (Index input = 0; input < inputs.rows; ++input) {
      x[input * tile_rows + row] =
          first + row < inputs.cols ? float32_input(inputs(input, first + row)) : 0;
    }
  }
}

/// The hidden outputs of a tile of rows at a time, and their centring.
class Tile {
 public:
  Tile(const Float32Layer& layer, bool correlates)
      : layer_(layer),
        correlates_(correlates),
        // The spare group takes the last tile's excess, and keeps the rows apart in the cache.
        step_(padded(layer.nodes) + feature_group),
        x_(static_cast<std::size_t>(layer.inputs * tile_rows)),
        h_(static_cast<std::size_t>(step_ * tile_rows / feature_group)) {}

  void compute(ConstMatrix inputs, Index first) {
    pack_tile(inputs, first, x_.data());
    const Float32Layer layer = layer_;
    for (Index node = 0; node < padded(layer.nodes); node += tile_nodes) {
      activate(layer, node, x_.data(), outputs(0) + node, step_);
    }
    for (Index row = 0; row < tile_rows && correlates_; ++row) centrings_[row] = centre(row);
  }

  /// Takes `RowsToRound::given` in place of the layer's outputs.
  void take(ConstMatrix given, Index first) {
    const hn::CappedTag<double, feature_group> wide;
    const hn::Rebind<float, decltype(wide)> singles;
    const auto step = static_cast<Index>(hn::Lanes(wide));
    for (Index row = 0; row < std::min(tile_rows, given.cols - first); ++row) {
      const double* from = &given(0, first + row);
      float* to = outputs(row);
      Index node = 0;
      for (; node + step <= given.rows; node += step) {
        hn::StoreU(hn::DemoteTo(singles, hn::LoadU(wide, from + node)), singles, to + node);
      }
      for (; node < given.rows; ++node) to[node] = static_cast<float>(from[node]);
    }
  }

  float* outputs(Index row) { return reinterpret_cast<float*>(h_.data()) + row * step_; }
  [[nodiscard]] Float32Centring centring(Index row) const { return centrings_[row]; }

 private:
  struct alignas(64) Group {
    std::array<float, feature_group> values;
  };

  HWY_INLINE Float32Centring centre(Index row) {
    float* h = outputs(row);
    const Index end = padded(layer_.nodes);
    std::fill(h + layer_.nodes, h + end, h[0]);  // These then add nothing.
    const Vector origin = hn::Set(tag, h[0]);
    std::array<float, feature_group> sums;
    std::array<float, feature_group> squares;
    for (Index lane = 0; lane < feature_group; lane += lanes) {
      Vector sum = hn::Zero(tag);
      Vector square = sum;
      for (Index node = lane; node < end; node += feature_group) {
        const Vector offset = hn::Sub(hn::LoadU(tag, h + node), origin);
        sum = hn::Add(sum, offset);
        square = hn::MulAdd(offset, offset, square);
      }
      hn::StoreU(sum, tag, &sums[lane]);
      hn::StoreU(square, tag, &squares[lane]);
    }
    return float32_centring(h[0], sums.data(), squares.data(), layer_.nodes);
  }

  Float32Layer layer_;
  bool correlates_;
  Index step_;
  std::vector<float> x_;
  std::vector<Group> h_;
  std::array<Float32Centring, tile_rows> centrings_{};
};

void float32_features(const Float32Layer& layer, bool correlates, ConstMatrix inputs,
                      MatrixOf<float> out) {
  Tile tile(layer, correlates);
  for (Index row = 0; row < inputs.cols; ++row) {
    if (row % tile_rows == 0) tile.compute(inputs, row);
    const float* h = tile.outputs(row % tile_rows);
    const auto [mean, gain] = tile.centring(row % tile_rows);
    for (Index node = 0; node < out.rows; ++node) out(node, row) = (h[node] - mean) * gain;
  }
}

/// One row on its way to whole numbers.
struct RowRounder {
  const float* h;
  Vector mean;
  Vector gain;
  Vector sqrt_weight;
  Vector largest;  ///< Of the magnitudes so far.

  /// As `RowsToRound::feature`, rounded. The whole numbers are in the low 16 bits of each lane.
  HWY_INLINE auto round(Index node, Vector centres, Vector gains) {
    const Vector value = hn::Mul(hn::MulSub(hn::Sub(hn::LoadU(tag, h + node), mean), gain, centres),
                                 hn::Mul(gains, sqrt_weight));
    largest = hn::Max(largest, hn::Abs(value));
    return hn::BitCast(words, hn::Add(value, hn::Set(tag, 0x1.8p23F)));
  }
};

/// Rounds the features of rows `first` and `first + 1`, which are in `tile`. Returns each one's
/// largest magnitude.
HWY_INLINE std::array<float, 2> round_pair(const RowsToRound& rows, Tile& tile, Index first,
                                           WholeBlock out) {
  const auto rounder = [&](Index row) HWY_ATTR {
    const auto [mean, gain] = tile.centring(row % tile_rows);
    return RowRounder{tile.outputs(row % tile_rows), hn::Set(tag, mean), hn::Set(tag, gain),
                      hn::Set(tag, row < out.count ? rows.float32_sqrt_weight(row) : 0),
                      hn::Zero(tag)};
  };
  RowRounder even = rounder(first);
  RowRounder odd = rounder(first + 1);
  auto* to = static_cast<std::uint32_t*>(out.data) + out.cpu_offset(0, first) / 2;
  const Index group_step = out.cpu_offset(feature_group, 0) / 2;
  const float* all_centres = rows.centres;
  const float* all_gains = rows.gains;
  const Index end = padded(rows.layer.nodes);
  for (Index group = 0; group < end; group += feature_group, to += group_step) {
    for (Index lane = 0; lane < feature_group; lane += lanes) {
      const Vector centres = hn::LoadU(tag, all_centres + group + lane);
      const Vector gains = hn::LoadU(tag, all_gains + group + lane);
      const auto low = hn::And(even.round(group + lane, centres, gains), hn::Set(words, 0xffff));
      hn::StoreU(hn::Or(low, hn::ShiftLeft<16>(odd.round(group + lane, centres, gains))), words,
                 to + lane);
    }
  }
  for (Index group = end; group < out.width; group += feature_group, to += group_step) {
    std::fill_n(to, feature_group, 0);
  }
  return {hn::GetLane(hn::MaxOfLanes(tag, even.largest)),
          hn::GetLane(hn::MaxOfLanes(tag, odd.largest))};
}

/// Sets a rounded row's `RowsToRound::features`.
HWY_INLINE void restore(const RowsToRound& rows, WholeBlock block, Index row) {
  const hn::CappedTag<double, feature_group> wide;
  const hn::Rebind<std::int32_t, decltype(wide)> pairs;
  const hn::Rebind<float, decltype(wide)> singles;
  const double unweighting = 1 / rows.sqrt_weight(row);
  const Index whole_groups = rows.layer.nodes / feature_group * feature_group;
  const auto* from = static_cast<const std::int32_t*>(block.data) + block.cpu_offset(0, row) / 2;
  const Index group_step = block.cpu_offset(feature_group, 0) / 2;
  const float* centres = rows.centres;
  const double* units = rows.units;
  double* to = &rows.features(0, row);
  for (Index group = 0; group < whole_groups; group += feature_group, from += group_step) {
    for (Index lane = 0; lane < feature_group; lane += static_cast<Index>(hn::Lanes(wide))) {
      const auto both = hn::LoadU(pairs, from + lane);
      const auto whole = hn::ShiftRight<16>(row % 2 == 0 ? hn::ShiftLeft<16>(both) : both);
      const auto unit = hn::Mul(hn::LoadU(wide, units + group + lane), hn::Set(wide, unweighting));
      hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::LoadU(singles, centres + group + lane)),
                         hn::Mul(unit, hn::PromoteTo(wide, whole))),
                 wide, to + group + lane);
    }
  }
  const auto* values = static_cast<const std::int16_t*>(block.data);
  for (Index node = whole_groups; node < rows.layer.nodes; ++node) {
    rows.set_feature(node, row, values[block.cpu_offset(node, row)], unweighting);
  }
}

/// Rows `first` to `last - 1`. Both are multiples of 16.
void round_range(const RowsToRound& rows, WholeBlock out, Index first, Index last) {
  auto* values = static_cast<std::int16_t*>(out.data);
  const auto limit = static_cast<float>(largest_whole(out.bits));
  const Index group_step = out.cpu_offset(feature_group, 0);
  Tile tile(rows.layer, rows.correlates);
  for (Index pair = first; pair < last; pair += 2) {
    if (pair % tile_rows == 0) {
      rows.given.empty() ? tile.compute(rows.inputs, pair) : tile.take(rows.given, pair);
    }
    const std::array<float, 2> largest = round_pair(rows, tile, pair, out);
    for (Index row = pair; row < std::min(pair + 2, out.count); ++row) {
      const bool fits = largest[row - pair] <= limit && tile.centring(row % tile_rows).gain != 0 &&
                        rows.admits(row, out.bits);
      rows.set_fate(row, fits);
      // The first node brings the centring. `restore` gives a rounded row all its features.
      for (Index node = 0; node < (fits ? 1 : rows.layer.nodes) && !rows.centring.empty(); ++node) {
        rows.set_unrounded(node, row, tile.outputs(row % tile_rows)[node],
                           tile.centring(row % tile_rows));
      }
      std::int16_t* own = values + out.cpu_offset(0, row);
      const auto put = [own, group_step](std::size_t position, int value) {
        own[position / feature_group * group_step + position % feature_group * 2] =
            static_cast<std::int16_t>(value);
      };
      if (fits) {
        rows.put_digits(row, out.bits, put);
        if (!rows.features.empty()) restore(rows, out, row);
      } else {
        for (Index node = 0; node < rows.layer.nodes; ++node) put(node, 0);
      }
    }
  }
}

// A tile of two vectors of candidates by six sides takes 12 registers, which AVX2 can spare.
constexpr Index tile_sides = 6;

/// Adds to `totals` the products of a run of rows' outputs `h` with six of their sides.
HWY_INLINE void add_products(const float* h, const float* sides, Index rows, double* totals) {
  std::array<Vector, 2 * tile_sides> sums;
  sums.fill(hn::Zero(tag));
  for (Index row = 0; row < rows; ++row, h += tile_nodes, sides += tile_sides) {
    const Vector left = hn::LoadU(tag, h);
    const Vector right = hn::LoadU(tag, h + lanes);
#pragma GCC unroll 6
    for (Index side = 0; side < tile_sides; ++side) {
      const Vector factor = hn::Set(tag, sides[side]);
      sums[2 * side] = hn::MulAdd(left, factor, sums[2 * side]);
      sums[2 * side + 1] = hn::MulAdd(right, factor, sums[2 * side + 1]);
    }
  }
  std::array<float, tile_nodes * tile_sides> values;
#pragma GCC unroll 12
  for (Index at = 0; at < 2 * tile_sides; ++at) hn::StoreU(sums[at], tag, &values[at * lanes]);
  for (std::size_t at = 0; at < values.size(); ++at) totals[at] += values[at];
}

/// Candidates `first` to `last - 1`. `first` is a multiple of `Float32Layer::padding`.
void score_range(const CandidateScoring& scoring, Index first, Index last) {
  constexpr Index run = CandidateScoring::run;
  const Float32Layer layer = scoring.candidates;
  const Index all_sides = ceil_div(scoring.sides.rows, tile_sides) * tile_sides;
  const Index count = ceil_div(last - first, tile_nodes) * tile_nodes;
  std::vector<float> x(static_cast<std::size_t>(run * layer.inputs));
  std::vector<float> sides(static_cast<std::size_t>(run * all_sides));
  std::vector<double> totals(static_cast<std::size_t>(count * all_sides));
  alignas(64) std::array<float, run * tile_nodes> h;
  for (Index start = 0; start < scoring.inputs.cols; start += run) {
    const Index rows = std::min(run, scoring.inputs.cols - start);
    for (Index row = 0; row < rows; ++row) {
      if (row % tile_rows == 0) pack_tile(scoring.inputs, start + row, &x[row * layer.inputs]);
      for (Index side = 0; side < scoring.sides.rows; ++side) {
        sides[(side / tile_sides * run + row) * tile_sides + side % tile_sides] =
            scoring.sides(side, start + row);
      }
    }
    for (Index at = 0; at < count; at += tile_nodes) {
      for (Index row = 0; row < rows; row += tile_rows) {
        activate(layer, first + at, &x[row * layer.inputs], &h[row * tile_nodes], tile_nodes);
      }
      for (Index side = 0; side < all_sides; side += tile_sides) {
        add_products(h.data(), &sides[side * run], rows,
                     &totals[at * all_sides + side * tile_nodes]);
      }
    }
  }
  for (Index side = 0; side < scoring.sides.rows; ++side) {
    for (Index at = 0; at < last - first; ++at) {
      const Index lane = at % tile_nodes;
      scoring.out(first + at, side) = totals[(at - lane) * all_sides + side * tile_nodes + lane];
    }
  }
}

}  // namespace
}  // namespace gprelm::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gprelm::detail::cpu {

HWY_EXPORT(float32_features);
HWY_EXPORT(round_range);
HWY_EXPORT(score_range);

void float32_features(const Float32Layer& layer, bool correlates, ConstMatrix inputs,
                      MatrixOf<float> out) {
  HWY_DYNAMIC_DISPATCH(float32_features)(layer, correlates, inputs, out);
}

void round_rows(int threads, const RowsToRound& rows, WholeBlock out) {
  const auto flops = static_cast<double>(out.count * out.width * (rows.layer.inputs + 20));
  parallel_strips(threads, ceil_div(out.count, 16), flops, [&](Index first, Index count) {
    HWY_DYNAMIC_DISPATCH(round_range)(rows, out, 16 * first, 16 * (first + count));
  });
}

void score_candidates(int threads, const CandidateScoring& scoring) {
  // Each task lays out all the rows again, so it takes many candidates if there are enough.
  const Index all = scoring.candidates.nodes;
  const Index each = Float32Layer::padding *
                     std::clamp<Index>(all / Float32Layer::padding / (4 * Index{threads}), 1, 8);
  parallel_for(threads, ceil_div(all, each), [&](Index task) {
    HWY_DYNAMIC_DISPATCH(score_range)(scoring, task * each, std::min(all, (task + 1) * each));
  });
}

}  // namespace gprelm::detail::cpu
#endif
