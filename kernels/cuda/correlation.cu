// A row's features depend on the mean and the spread of all its hidden outputs. To store those and
// read them back takes longer than to compute them, so they wait in registers wherever they fit.

#include "cuda/correlation.hpp"

#include "backend/elements.hpp"
#include "cuda/grid.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call std::array's members.

namespace gprelm::detail::cuda {
namespace {

constexpr int most_warps = 8;
constexpr int most_nodes = 2048;
/// With more, GEMM is quicker on an H100, even though its product has to be read back.
constexpr int most_inputs = 40;

/// `sigmoid_of`, to a few units in the last place. CUDA's exponential and its division each have a
/// branch for extreme values, which keeps one sigmoid from overlapping with the next.
__device__ double sigmoid_without_branch(double z) {
  // exp(-z) = 2^k exp(r). The sum leaves k, plus the exponent's bias, in the lowest bits.
  constexpr double rounder = 0x1.8p52 + 1023;
  constexpr double log2_e = 1.4426950408889634;
  constexpr double ln2_high = 0x1.62e42fefa39efp-1;
  constexpr double ln2_low = 0x1.abc9e3b39803fp-56;
  z = clip(z, -largest_activation, largest_activation);
  const double rounded = std::fma(z, -log2_e, rounder);
  const double k = rounded - rounder;
  const double r = std::fma(k, -ln2_low, std::fma(k, -ln2_high, -z));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &rounded, sizeof bits);
  bits <<= 52U;
  double power = 0;
  std::memcpy(&power, &bits, sizeof power);

  // exp(r) = (even + odd) / (even - odd), its [6/6] Pade approximant.
  const double square = r * r;
  const double even = 1 + square * (5.0 / 44 + square * (1.0 / 792 + square * (1.0 / 665280)));
  const double odd = r * (0.5 + square * (1.0 / 66 + square * (1.0 / 15840)));
  const double denominator = power * (even + odd) + (even - odd);

  // This step triples the reciprocal's right bits.
  const double rough = rough_reciprocal(denominator);
  const double error = std::fma(-denominator, rough, 1.0);
  return (even - odd) * std::fma(rough, std::fma(error, error, error), rough);
}

/// Adds up each of `values` over the block's threads. Thread r gets the sum of row r; the other
/// threads' results mean nothing. Each row is summed in the same order, wherever it stands.
template <int Rows>
__device__ double block_sums(double (&values)[Rows], double (&of_warps)[most_warps][Rows]) {
  // In each exchange a lane gives away half its rows, and is left with one in the end.
  GPRELM_UNROLL
  for (int half = Rows / 2; half > 0; half /= 2) {
    const bool upper = (threadIdx.x & half) != 0;
    GPRELM_UNROLL
    for (int row = 0; row < Rows / 2; ++row) {
      if (row >= half) break;
      const double given = upper ? values[row] : values[row + half];
      const double kept = upper ? values[row + half] : values[row];
      values[row] = kept + __shfl_xor_sync(0xffffffffU, given, half);
    }
  }
  for (int distance = Rows; distance < warp_size; distance *= 2) {
    values[0] += __shfl_xor_sync(0xffffffffU, values[0], distance);
  }
  if (threadIdx.x % warp_size < Rows) {
    of_warps[threadIdx.x / warp_size][threadIdx.x % warp_size] = values[0];
  }
  __syncthreads();
  double sum = 0;
  for (unsigned warp = 0; warp < blockDim.x / warp_size && threadIdx.x < Rows; ++warp) {
    sum += of_warps[warp][threadIdx.x];
  }
  return sum;
}

/// Writes all of a row but its nodes' features, and returns their gain.
__device__ double finish_row(const Correlation& block, Index row, double mean, double squares) {
  const double weight = block.scale.empty() ? 1 : block.scale(0, row);
  const double gain = weight * correlation_gain(squares, mean, block.bias.rows);
  block.phi(block.bias.rows, row) = weight * sqrt_half;
  block.centring(0, row) = mean;
  block.centring(1, row) = gain;
  return gain;
}

/// A block of threads takes a few rows, and each thread a few nodes at all of them.
template <int TileNodes, int TileRows>
__global__ void tile_kernel(Correlation block) {
  __shared__ double inputs[most_inputs][TileRows];
  __shared__ double of_warps[most_warps][TileRows];
  __shared__ double means[TileRows];
  __shared__ double gains[TileRows];
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const auto nodes = static_cast<int>(block.bias.rows);
  const int depth = block.projected ? 0 : static_cast<int>(block.inputs.rows);
  const Index first = static_cast<Index>(blockIdx.x) * TileRows;
  const auto rows =
      static_cast<int>(block.phi.cols - first < TileRows ? block.phi.cols - first : TileRows);
  const auto is_node = [&](int at) { return thread + at * threads < nodes; };

  for (int at = thread; at < depth * TileRows; at += threads) {
    const int row = at % TileRows;
    inputs[at / TileRows][row] = row < rows ? block.inputs(at / TileRows, first + row) : 0;
  }
  int node[TileNodes];
  double h[TileNodes][TileRows];
  GPRELM_UNROLL
  for (int at = 0; at < TileNodes; ++at) {
    node[at] = is_node(at) ? thread + at * threads : 0;
    GPRELM_UNROLL
    for (int row = 0; row < TileRows; ++row) {
      const bool given = block.projected && is_node(at) && row < rows;
      h[at][row] = given ? block.phi(node[at], first + row) : 0;
    }
  }
  __syncthreads();
  const double* weights = block.weights.data;
  for (int input = 0; input < depth; ++input, weights += block.weights.stride) {
    GPRELM_UNROLL
    for (int at = 0; at < TileNodes; ++at) {
      const double weight = weights[node[at]];
      GPRELM_UNROLL
      for (int row = 0; row < TileRows; ++row) h[at][row] += weight * inputs[input][row];
    }
  }

  double sums[TileRows] = {};
  GPRELM_UNROLL
  for (int at = 0; at < TileNodes; ++at) {
    const double bias = block.bias.data[node[at]];
    const double counted = is_node(at) ? 1 : 0;
    GPRELM_UNROLL
    for (int row = 0; row < TileRows; ++row) {
      h[at][row] = sigmoid_without_branch(h[at][row] + bias);
      sums[row] += counted * h[at][row];
    }
  }
  const double sum = block_sums(sums, of_warps);
  if (thread < TileRows) means[thread] = sum / nodes;
  __syncthreads();

  double squares[TileRows] = {};
  GPRELM_UNROLL
  for (int at = 0; at < TileNodes; ++at) {
    GPRELM_UNROLL
    for (int row = 0; row < TileRows; ++row) {
      h[at][row] -= means[row];
      if (is_node(at)) squares[row] += h[at][row] * h[at][row];
    }
  }
  const double spread = block_sums(squares, of_warps);
  if (thread < rows) gains[thread] = finish_row(block, first + thread, means[thread], spread);
  __syncthreads();

  GPRELM_UNROLL
  for (int at = 0; at < TileNodes; ++at) {
    GPRELM_UNROLL
    for (int row = 0; row < TileRows; ++row) {
      if (is_node(at) && row < rows) block.phi(node[at], first + row) = h[at][row] * gains[row];
    }
  }
}

/// For more nodes than a block's registers hold. A warp passes over its row three times.
__global__ void long_row_kernel(Correlation block) {
  const Index lane = thread_index() % warp_size;
  const Index nodes = block.bias.rows;
  for (Index row = thread_index() / warp_size; row < block.phi.cols;
       row += thread_count() / warp_size) {
    // A lane reads back only what it wrote itself, so the passes need no barrier.
    double* h = &block.phi(0, row);
    double sum = 0;
    for (Index i = lane; i < nodes; i += warp_size) {
      sum += h[i] = sigmoid_without_branch(h[i] + block.bias.data[i]);
    }
    const double mean = warp_sum(sum) / static_cast<double>(nodes);
    double squares = 0;
    for (Index i = lane; i < nodes; i += warp_size) squares += (h[i] - mean) * (h[i] - mean);
    squares = warp_sum(squares);
    const double gain = warp_sum(lane == 0 ? finish_row(block, row, mean, squares) : 0);
    for (Index i = lane; i < nodes; i += warp_size) h[i] = (h[i] - mean) * gain;
  }
}

template <int TileNodes, int TileRows>
void launch_tiles(cudaStream_t stream, const Correlation& block) {
  const Index warps = ceil_div(block.bias.rows, Index{TileNodes} * warp_size);
  launch(tile_kernel<TileNodes, TileRows>,
         static_cast<unsigned>(ceil_div(block.phi.cols, TileRows)),
         static_cast<unsigned>(warps * warp_size), stream, block);
}

}  // namespace

bool projects_itself(const Correlation& block) {
  return block.inputs.rows <= most_inputs && block.bias.rows <= most_nodes;
}

void correlate(cudaStream_t stream, const Correlation& block) {
  if (block.phi.cols == 0) return;
  if (block.bias.rows > most_nodes) {
    launch_threads(long_row_kernel, block.phi.cols * warp_size, stream, block);
  } else if (block.bias.rows > (block.projected ? 256 : most_nodes / 2)) {
    launch_tiles<8, 2>(stream, block);
  } else {
    // More rows to a tile save on loads of weights.
    launch_tiles<4, 4>(stream, block);
  }
}

}  // namespace gprelm::detail::cuda

// NOLINTEND(modernize-avoid-c-arrays)
