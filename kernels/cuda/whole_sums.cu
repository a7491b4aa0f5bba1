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

__global__ void whole_parts_kernel(MatrixOf<const std::int32_t> parts, std::int64_t factor,
                                   bool mirrored, WholeSums sums) {
  for (Index at = thread_index(); at < sums.size(); at += thread_count()) {
    const Index i = at % sums.rows;
    const Index j = at / sums.rows;
    if (i < j) continue;
    std::int64_t total = 0;
    for (Index first = 0; first < parts.cols; first += sums.cols) {
      total += parts(i, first + j);
      if (mirrored) total += parts(j, first + i);
    }
    sums(i, j) += factor * total;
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

void add_whole_parts(cudaStream_t stream, MatrixOf<const std::int32_t> parts, std::int64_t factor,
                     bool mirrored, WholeSums sums) {
  launch_threads(whole_parts_kernel, sums.size(), stream, parts, factor, mirrored, sums);
}

}  // namespace gprelm::detail::cuda
