// backend/float32.hpp defines these kernels' arithmetic. This file is compiled without contraction,
// so that its results have the CPU's bits.

#include "backend/float32.hpp"
#include "cuda/grid.cuh"
#include "cuda/rounding.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call std::array's members.

namespace gprelm::detail::cuda {
namespace {

// A thread takes four consecutive rows, so that it stores four bytes at once, and four consecutive
// nodes of every sixteen, so that it loads four weights at once. Each of those four has its own
// sums, in the order of `float32_centring`. It computes two such groups together, for a load would
// otherwise stand beside every few multiply-adds.
constexpr int tile_rows = 4;
constexpr int tile_nodes = 4;
constexpr int tile_groups = 2;
constexpr int group_nodes = feature_group;
constexpr int threads_a_quad = group_nodes / tile_nodes;
static_assert(Float32Layer::padding % (tile_groups * feature_group) == 0);

/// One value for each of a thread's rows, or of its nodes in a group.
struct alignas(16) Four {
  float values[tile_rows];
};

/// What the kernels of `round_rows` hand on. Each matrix has a row for every four of the table's.
struct Stages {
  MatrixOf<Four> inputs;
  /// Each of these has a column for each sixteenth of the nodes.
  MatrixOf<Four> sums;
  MatrixOf<Four> squares;
  /// Of the features' magnitudes, for each of a quad's threads; infinite where they are unusable.
  MatrixOf<Four> largest;
};

/// A thread's rows, and its quarter of the nodes. A warp has consecutive quads, so that its stores
/// are contiguous. Neighbouring warps have the same quads, so that their inputs stay in the cache.
struct Share {
  Index quad;
  int part;

  __device__ explicit Share(Index thread)
      : quad(thread / warp_size / threads_a_quad * warp_size + thread % warp_size),
        part(static_cast<int>(thread / warp_size % threads_a_quad)) {}

  /// The last few have no quad.
  __host__ __device__ static Index threads(const Stages& stages) {
    return ceil_div(stages.largest.rows, warp_size) * warp_size * threads_a_quad;
  }
};

__device__ float& cell(MatrixOf<Four> matrix, Index row, Index col) {
  return matrix(row / tile_rows, col).values[row % tile_rows];
}

/// `float32_sigmoid`, to the bit. These are the steps by which the compiler divides too. But it
/// adds a branch for extreme terms, which keeps one division from overlapping with the next.
__device__ float sigmoid_without_branch(float t) {
  const auto [numerator, denominator] = sigmoid_fraction(t);
  const float rough = rough_reciprocal(denominator);
  const float inverse = std::fma(rough, std::fma(-denominator, rough, 1.0F), rough);
  const float quotient = numerator * inverse;
  return std::fma(inverse, std::fma(-denominator, quotient, numerator), quotient);
}

/// The hidden outputs at the four rows of `quad`, of four nodes from `first`, four from `first +
/// 16`, and so on.
template <int Groups>
__device__ void activate(const Float32Layer& layer, int first, MatrixOf<Four> inputs, Index quad,
                         Four (&h)[Groups][tile_nodes]) {
  const Four* weights[Groups];
  for (int group = 0; group < Groups; ++group) {
    weights[group] =
        reinterpret_cast<const Four*>(layer.data + layer.offset(first + group * feature_group));
    const Four biases = weights[group][layer.inputs * threads_a_quad];
    for (int node = 0; node < tile_nodes; ++node) {
      for (float& t : h[group][node].values) t = biases.values[node];
    }
  }
  const Four* column = inputs.data + quad;
  for (int input = 0; input < static_cast<int>(layer.inputs); ++input, column += inputs.stride) {
    const Four x = *column;
    for (int group = 0; group < Groups; ++group) {
      const Four weight = *weights[group];
      weights[group] += threads_a_quad;
      for (int node = 0; node < tile_nodes; ++node) {
        for (int row = 0; row < tile_rows; ++row) {
          float& t = h[group][node].values[row];
          t = std::fma(weight.values[node], x.values[row], t);
        }
      }
    }
  }
  GPRELM_UNROLL
  for (int at = 0; at < Groups * tile_nodes; ++at) {
    for (float& t : h[at / tile_nodes][at % tile_nodes].values) t = sigmoid_without_branch(t);
  }
}

constexpr int nodes_in_tile = tile_groups * tile_nodes;

/// The node at a place in the tile that starts with node `first`.
__device__ int node_at(int first, int place) {
  return first + place / tile_nodes * group_nodes + place % tile_nodes;
}

/// Calls begin(first node) for each of a thread's tiles, and visit(node, its place in the tile,
/// outputs) for their nodes in turn.
template <class Begin, class Visit>
__device__ void each_node(const Float32Layer& layer, int first, MatrixOf<Four> inputs, Index quad,
                          const Begin& begin, const Visit& visit) {
  const auto nodes = static_cast<int>(layer.nodes);
  for (; first < nodes; first += tile_groups * group_nodes) {
    begin(first);
    Four h[tile_groups][tile_nodes];
    activate(layer, first, inputs, quad, h);
    GPRELM_UNROLL
    for (int place = 0; place < nodes_in_tile; ++place) {
      const int node = node_at(first, place);
      if (node < nodes) visit(node, place, h[place / tile_nodes][place % tile_nodes]);
    }
  }
}

/// The same visits for `RowsToRound::given`.
template <class Visit>
__device__ void each_given(ConstMatrix given, int first, Index quad, const Visit& visit) {
  for (; first < given.rows; first += group_nodes) {
    for (int node = first; node < first + tile_nodes && node < given.rows; ++node) {
      Four h{};
      for (int row = 0; row < tile_rows; ++row) {
        if (const Index number = quad * tile_rows + row; number < given.cols)
          h.values[row] = static_cast<float>(given(node, number));
      }
      visit(node, node - first, h);
    }
  }
}

__device__ Four first_output(const Float32Layer& layer, MatrixOf<Four> inputs, Index quad) {
  Four h[1][tile_nodes];
  activate(layer, 0, inputs, quad, h);
  return h[0][0];
}

__global__ void inputs_kernel(ConstMatrix inputs, Stages stages) {
  const Index rows = stages.inputs.rows * tile_rows;
  for (Index at = thread_index(); at < rows * inputs.rows; at += thread_count()) {
    const Index row = at % rows;
    cell(stages.inputs, row, at / rows) =
        row < inputs.cols ? float32_input(inputs(at / rows, row)) : 0;
  }
}

/// The outputs are not kept for the next kernel: computing them again costs less than the traffic.
__global__ void sums_kernel(Float32Layer layer, Stages stages) {
  for (Index at = thread_index(); at < Share::threads(stages); at += thread_count()) {
    const Index quad = Share(at).quad;
    const int part = Share(at).part;
    if (quad >= stages.largest.rows) continue;
    const int first = part * tile_nodes;
    const Four origin = first_output(layer, stages.inputs, quad);
    Four sums[tile_nodes]{};
    Four squares[tile_nodes]{};
    const auto add_node = [&](int /*node*/, int place, const Four& h) {
      for (int row = 0; row < tile_rows; ++row) {
        const float offset = h.values[row] - origin.values[row];
        sums[place % tile_nodes].values[row] += offset;
        float& square = squares[place % tile_nodes].values[row];
        square = std::fma(offset, offset, square);
      }
    };
    const auto nothing = [](int /*first*/) {};
    each_node(layer, first, stages.inputs, quad, nothing, add_node);
    for (int place = 0; place < tile_nodes; ++place) {
      stages.sums(quad, first + place) = sums[place];
      stages.squares(quad, first + place) = squares[place];
    }
  }
}

__device__ void find_centring(const Float32Layer& layer, const Stages& stages, Index quad,
                              Float32Centring (&centring)[tile_rows]) {
  const Four origin = first_output(layer, stages.inputs, quad);
  for (int row = 0; row < tile_rows; ++row) {
    float sums[feature_group];
    float squares[feature_group];
    for (int part = 0; part < feature_group; ++part) {
      sums[part] = stages.sums(quad, part).values[row];
      squares[part] = stages.squares(quad, part).values[row];
    }
    centring[row] = float32_centring(origin.values[row], sums, squares, layer.nodes);
  }
}

/// The two bytes of 256 * high + low, as they lie in memory.
__device__ std::uint32_t low_byte(int value) { return static_cast<std::uint32_t>(value) & 0xffU; }
__device__ std::uint32_t high_byte(int value) { return low_byte((value + 128) >> 8); }

/// The same bytes of four rows' values, each rounded to the nearest whole number, or on a tie to
/// the even one. It takes a fraction of the instructions that converting and shifting would.
struct RoundedQuad {
  std::uint32_t lows;
  std::uint32_t highs;

  __device__ explicit RoundedQuad(const Four& quad) {
    // The sum has the whole number plus 128 in its last 16 bits: the high byte, and low + 128.
    std::uint32_t bits[tile_rows];
    for (int row = 0; row < tile_rows; ++row) {
      const float shifted = quad.values[row] + (0x1.8p23F + 128);
      std::memcpy(&bits[row], &shifted, sizeof shifted);
    }
    const std::uint32_t first_two = __byte_perm(bits[0], bits[1], 0x5140);
    const std::uint32_t last_two = __byte_perm(bits[2], bits[3], 0x5140);
    lows = __byte_perm(first_two, last_two, 0x5410) ^ 0x80808080U;
    highs = __byte_perm(first_two, last_two, 0x7632);
  }
};

/// A fit's own pass is `Usual`: it has neither `given` features nor unrounded ones to write, and
/// takes much longer if the code for those stands in its loop.
template <bool Usual>
__global__ void features_kernel(RowsToRound rows, Stages stages, WholeBlock out) {
  for (Index at = thread_index(); at < Share::threads(stages); at += thread_count()) {
    const Index quad = Share(at).quad;
    const int part = Share(at).part;
    if (quad >= stages.largest.rows) continue;
    Float32Centring centring[tile_rows];
    if (rows.correlates) find_centring(rows.layer, stages, quad, centring);
    Four sqrt_weights{};
    Four largest{};
    for (int row = 0; row < tile_rows; ++row) {
      const Index number = quad * tile_rows + row;
      sqrt_weights.values[row] = number < out.count ? rows.float32_sqrt_weight(number) : 0;
      largest.values[row] = centring[row].gain == 0 ? INFINITY : 0;
    }
    auto* low_words = static_cast<std::uint32_t*>(out.data) + quad;
    auto* high_words = low_words + out.cuda_offset(0, 0, 1) / tile_rows;
    const auto pitch = static_cast<int>(out.cuda_pitch() / tile_rows);
    // The compiler moves no load ahead of a store, so each node would otherwise wait for its own.
    // Only the usual kernel has the registers for this.
    float centres[nodes_in_tile];
    float gains[nodes_in_tile];
    const auto load_scaling = [&](int first) {
      GPRELM_UNROLL
      for (int place = 0; place < nodes_in_tile; ++place) {
        const int node = node_at(first, place);
        centres[place] = node < rows.layer.nodes ? rows.centres[node] : 0;
        gains[place] = node < rows.layer.nodes ? rows.gains[node] : 0;
      }
    };
    const auto round_node = [&](int node, int place, const Four& h) {
      const float centre = Usual ? centres[place] : rows.centres[node];
      const float gain = Usual ? gains[place] : rows.gains[node];
      Four values;
      for (int row = 0; row < tile_rows; ++row) {
        const float value = RowsToRound::feature(h.values[row], centring[row], centre,
                                                 gain * sqrt_weights.values[row]);
        if (const Index number = quad * tile_rows + row; !Usual && number < rows.centring.cols) {
          rows.set_unrounded(node, number, h.values[row], centring[row]);
        }
        largest.values[row] = std::fmax(largest.values[row], std::abs(value));
        values.values[row] = std::abs(value) < 0x1p16F ? value : 0;
      }
      const RoundedQuad rounded(values);
      low_words[Index{node} * pitch] = rounded.lows;
      if (out.bits > 8) high_words[Index{node} * pitch] = rounded.highs;
    };
    if (Usual || rows.given.empty()) {
      each_node(rows.layer, part * tile_nodes, stages.inputs, quad, load_scaling, round_node);
    } else {
      each_given(rows.given, part * tile_nodes, quad, round_node);
    }
    stages.largest(quad, part) = largest;
  }
}

/// A thread gives one row its digits and its padding, or zeros throughout.
__global__ void finish_kernel(RowsToRound rows, Stages stages, WholeBlock out) {
  auto* bytes = static_cast<std::uint8_t*>(out.data);
  for (Index row = thread_index(); row < padded(out.count); row += thread_count()) {
    const auto put = [&](Index position, int value) {
      bytes[out.cuda_offset(position, row, 0)] = static_cast<std::uint8_t>(low_byte(value));
      if (out.bits == 8) return;
      bytes[out.cuda_offset(position, row, 1)] = static_cast<std::uint8_t>(high_byte(value));
    };
    bool fits = row < out.count && rows.admits(row, out.bits);
    for (int part = 0; part < threads_a_quad; ++part) {
      fits &= cell(stages.largest, row, part) <= static_cast<float>(largest_whole(out.bits));
    }
    if (fits) rows.put_digits(row, out.bits, put);
    for (Index position = fits ? out.width : 0; position < padded(out.width); ++position) {
      put(position, 0);
    }
    if (row < out.count) rows.set_fate(row, fits);
  }
}

__global__ void restore_kernel(RowsToRound rows, WholeBlock block) {
  const auto* bytes = static_cast<const std::int8_t*>(block.data);
  for (Index at = thread_index(); at < rows.layer.nodes * block.count; at += thread_count()) {
    const Index node = at % rows.layer.nodes;
    const Index row = at / rows.layer.nodes;
    if (rows.fates[row] != Fate::rounded) continue;
    const int high = block.bits > 8 ? bytes[block.cuda_offset(node, row, 1)] : 0;
    rows.set_feature(node, row, 256 * high + bytes[block.cuda_offset(node, row, 0)],
                     rows.sqrt_weights.empty() ? 1 : 1 / rows.sqrt_weight(row));
  }
}

__global__ void scale_kernel(WholeSums parts, ConstMatrix units, Matrix out) {
  for (Index at = thread_index(); at < out.size(); at += thread_count()) {
    const Index i = at % out.rows;
    const Index j = at / out.rows;
    std::int64_t total = 0;
    for (Index col = j; col < parts.cols && i >= j; col += parts.rows) total += parts(i, col);
    out(i, j) = units(i, 0) * units(j, 0) * static_cast<double>(total);
  }
}

/// One target and the 16 probes fit one thread's registers, with a side to spare.
constexpr int tile_sides = 18;

/// Adds the products of one candidate's outputs with some sides, over a run of rows, to `totals`.
__device__ void score_run(const CandidateScoring& scoring, Index candidate, Index first_side,
                          Index first_row, double (&totals)[tile_sides]) {
  const Float32Layer& layer = scoring.candidates;
  const float* weights = layer.data + layer.offset(candidate);
  const Index left = scoring.inputs.cols - first_row;
  const Index end = first_row + (left < CandidateScoring::run ? left : CandidateScoring::run);
  const Index sides = scoring.sides.rows - first_side;
  float sums[tile_sides] = {};
  for (Index row = first_row; row < end; ++row) {
    float t = weights[layer.inputs * feature_group];
    for (Index input = 0; input < layer.inputs; ++input) {
      t = std::fma(weights[input * feature_group], scoring.inputs(input, row), t);
    }
    const float h = sigmoid_without_branch(t);
    for (int side = 0; side < tile_sides; ++side) {
      if (side < sides) sums[side] = std::fma(h, scoring.sides(first_side + side, row), sums[side]);
    }
  }
  for (int side = 0; side < tile_sides; ++side) totals[side] += sums[side];
}

/// A thread takes one candidate, some of the sides, and every `part_count`-th run of rows. `parts`
/// has a matrix like `scoring.out` for each part, side by side.
__global__ void score_kernel(CandidateScoring scoring, Index part_count, Matrix parts) {
  const Index sides = scoring.sides.rows;
  const Index threads = parts.rows * part_count * ceil_div(sides, tile_sides);
  for (Index at = thread_index(); at < threads; at += thread_count()) {
    const Index candidate = at % parts.rows;
    const Index part = at / parts.rows % part_count;
    const Index first_side = at / parts.rows / part_count * tile_sides;
    double totals[tile_sides] = {};
    for (Index row = part * CandidateScoring::run; row < scoring.inputs.cols;
         row += part_count * CandidateScoring::run) {
      score_run(scoring, candidate, first_side, row, totals);
    }
    for (int side = 0; side < tile_sides; ++side) {
      if (first_side + side < sides) {
        parts(candidate, part * sides + first_side + side) = totals[side];
      }
    }
  }
}

__global__ void add_parts_kernel(ConstMatrix parts, Matrix out) {
  for (Index at = thread_index(); at < out.size(); at += thread_count()) {
    double total = 0;
    for (Index col = at / out.rows; col < parts.cols; col += out.cols) {
      total += parts(at % out.rows, col);
    }
    out(at % out.rows, at / out.rows) = total;
  }
}

}  // namespace

void round_rows(cudaStream_t stream, Backend& backend, const RowsToRound& rows, WholeBlock out) {
  if (out.count == 0) return;
  const Index quads = padded(out.count) / tile_rows;
  const Index inputs = rows.layer.inputs;
  const Index columns = inputs + 2 * feature_group + threads_a_quad;
  const auto memory = backend.allocate(quads * columns * static_cast<Index>(sizeof(Four)));
  const MatrixOf<Four> all{static_cast<Four*>(memory.get()), quads, columns, quads};
  const Stages stages{all.col_range(0, inputs), all.col_range(inputs, feature_group),
                      all.col_range(inputs + feature_group, feature_group),
                      all.col_range(inputs + 2 * feature_group, threads_a_quad)};
  launch_threads(inputs_kernel, stages.inputs.size() * tile_rows, stream, rows.inputs, stages);
  if (rows.correlates)
    launch_threads(sums_kernel, Share::threads(stages), stream, rows.layer, stages);
  const bool usual = rows.given.empty() && rows.centring.empty();
  launch_threads(usual ? features_kernel<true> : features_kernel<false>, Share::threads(stages),
                 stream, rows, stages, out);
  launch_threads(finish_kernel, padded(out.count), stream, rows, stages, out);
  if (rows.features.empty()) return;
  launch_threads(restore_kernel, rows.layer.nodes * out.count, stream, rows, out);
}

void scale_sums(cudaStream_t stream, WholeSums parts, ConstMatrix units, Matrix out) {
  launch_threads(scale_kernel, out.size(), stream, parts, units, out);
}

void score_candidates(cudaStream_t stream, Backend& backend, const CandidateScoring& scoring) {
  const Matrix out = scoring.out;
  if (out.empty()) return;
  // The candidates alone are too few to fill a card, so the rows are shared out too.
  const Index threads = out.rows * ceil_div(out.cols, tile_sides);
  const Index runs = ceil_div(scoring.inputs.cols, CandidateScoring::run);
  const Index part_count = std::max<Index>(1, std::min(runs, 4 * backend.block_rows() / threads));
  const auto memory =
      backend.allocate(part_count * out.size() * static_cast<Index>(sizeof(double)));
  const Matrix parts{static_cast<double*>(memory.get()), out.rows, part_count * out.cols, out.rows};
  launch_threads(score_kernel, threads * part_count, stream, scoring, part_count, parts);
  launch_threads(add_parts_kernel, out.size(), stream, parts, out);
}

}  // namespace gprelm::detail::cuda

// NOLINTEND(modernize-avoid-c-arrays)
