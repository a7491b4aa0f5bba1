// Kernels on whole numbers, for `WholeGram`.

#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

constexpr int tile_side = 16;
static_assert(tile_side * tile_side == block_size && feature_group % tile_side == 0);

/// A block computes a tile of `out`, and each thread one entry. A word holds four rows' bytes.
__global__ void byte_product_kernel(MatrixOf<const int> a, MatrixOf<const int> b,
                                    MatrixOf<std::int32_t> out) {
  // The odd width spreads a column over the banks.
  __shared__ int left[tile_side][tile_side + 1];   // NOLINT(modernize-avoid-c-arrays)
  __shared__ int right[tile_side][tile_side + 1];  // NOLINT(modernize-avoid-c-arrays)
  const Index x = threadIdx.x % tile_side;
  const Index y = threadIdx.x / tile_side;
  const Index top = blockIdx.x % (out.rows / tile_side) * tile_side;
  const Index side = blockIdx.x / (out.rows / tile_side) * tile_side;
  int sum = 0;
  for (Index first = 0; first < a.rows; first += tile_side) {
    const bool inside = first + x < a.rows;
    left[y][x] = inside ? a(first + x, top + y) : 0;
    right[y][x] = inside ? b(first + x, side + y) : 0;
    __syncthreads();
    for (int word = 0; word < tile_side; ++word) sum = __dp4a(left[x][word], right[y][word], sum);
    __syncthreads();
  }
  out(top + x, side + y) = sum;
}

/// The strip's rows are bytes of so many `features`, and add only to those rows and columns of
/// `sums`. A thread takes one of them and one of all the features.
__global__ void whole_strip_kernel(MatrixOf<const std::int32_t> parts, Index top, Index features,
                                   WholeSums sums) {
  const Index width = top + parts.rows;
  const Index count = parts.cols / width;
  // An entry of the bytes' lower triangle, or 0 if another strip has it.
  const auto entry = [&](Index row, Index col) {
    if (row < top || row >= width) return std::int64_t{0};
    return strided_sum<std::int64_t>(&parts(row - top, col), width * parts.stride, count);
  };
  const Index order = sums.rows;
  const Index first = top % order;
  for (Index at = thread_index(); at < features * order; at += thread_count()) {
    const Index own = (first + at % features) % order;
    const Index other = at / features;
    // Two of the strip's features have two threads, and one must give way.
    if (other > own && (other - first + order) % order < features) continue;
    const Index i = own > other ? own : other;
    const Index j = own + other - i;
    sums(i, j) += entry(i, j) + 256 * (entry(order + i, j) + entry(order + j, i)) +
                  65536 * entry(order + i, order + j);
  }
}

MatrixOf<const int> words_of(MatrixOf<const std::int8_t> bytes) {
  return {reinterpret_cast<const int*>(bytes.data), bytes.rows / 4, bytes.cols, bytes.stride / 4};
}

}  // namespace

void byte_product(cudaStream_t stream, MatrixOf<const std::int8_t> a, MatrixOf<const std::int8_t> b,
                  MatrixOf<std::int32_t> out) {
  launch(byte_product_kernel, static_cast<unsigned>(out.size() / block_size), block_size, stream,
         words_of(a), words_of(b), out);
}

void add_whole_strip(cudaStream_t stream, MatrixOf<const std::int32_t> parts, Index top,
                     WholeSums sums) {
  const Index features = std::min(parts.rows, sums.rows);
  launch_threads(whole_strip_kernel, features * sums.rows, stream, parts, top, features, sums);
}

}  // namespace gprelm::detail::cuda
