// Forward substitution with a small triangle, for `Dense::trsm`.

#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call std::array's members.

namespace gprelm::detail::cuda {
namespace {

constexpr int side = largest_small_triangle;
constexpr int tile_cols = 128;

/// A thread solves one column in its registers. The columns pass through shared memory, so that a
/// warp reads and writes consecutive values. A smaller triangle is filled out with zeros.
__global__ void substitution_kernel(ConstMatrix factor, Matrix b) {
  __shared__ double lower[side][side];          // By columns, with the reciprocals of the diagonal.
  __shared__ double tile[tile_cols][side + 1];  // The odd width spreads a row over the banks.
  const auto own = static_cast<int>(threadIdx.x);
  const int row = own % side;
  const Index first = static_cast<Index>(blockIdx.x) * tile_cols;
  for (int col = own / side; col < side; col += tile_cols / side) {
    const double entry = row < b.rows && col <= row ? factor(row, col) : 0;
    lower[col][row] = row == col && row < b.rows ? 1 / entry : entry;
  }
  double x[side];
  const auto column_at = [&](int turn) { return own / side + turn * (tile_cols / side); };
  const auto is_inside = [&](int turn) { return row < b.rows && first + column_at(turn) < b.cols; };
  GPRELM_UNROLL
  for (int turn = 0; turn < side; ++turn)
    x[turn] = is_inside(turn) ? b(row, first + column_at(turn)) : 0;
  GPRELM_UNROLL
  for (int turn = 0; turn < side; ++turn) tile[column_at(turn)][row] = x[turn];
  __syncthreads();

  GPRELM_UNROLL
  for (int i = 0; i < side; ++i) x[i] = tile[own][i];
  GPRELM_UNROLL
  for (int j = 0; j < side; ++j) {
    tile[own][j] = x[j] *= lower[j][j];
    GPRELM_UNROLL
    for (int i = j + 1; i < side; ++i) x[i] -= lower[j][i] * x[j];
  }
  __syncthreads();

  for (int turn = 0; turn < side; ++turn) {
    if (is_inside(turn)) b(row, first + column_at(turn)) = tile[column_at(turn)][row];
  }
}

}  // namespace

void solve_small_triangle(cudaStream_t stream, ConstMatrix factor, Matrix b) {
  launch(substitution_kernel, static_cast<unsigned>(ceil_div(b.cols, tile_cols)), tile_cols, stream,
         factor, b);
}

}  // namespace gprelm::detail::cuda

// NOLINTEND(modernize-avoid-c-arrays)
