// Kernels in which a warp takes one column, that is one row of the table.

#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

__global__ void pull_back_kernel(ConstMatrix phi, ConstMatrix centring, Matrix b) {
  const Index lane = thread_index() % warp_size;
  const Index nodes = phi.rows - 1;
  for (Index col = thread_index() / warp_size; col < b.cols; col += thread_count() / warp_size) {
    double sum = 0;
    double dot = 0;
    for (Index i = lane; i < nodes; i += warp_size) {
      sum += b(i, col);
      dot += b(i, col) * phi(i, col);
    }
    const double middle = warp_sum(sum) / static_cast<double>(nodes);
    dot = warp_sum(dot);
    for (Index i = lane; i < nodes; i += warp_size) {
      b(i, col) =
          node_slope(b(i, col) - middle, dot, phi(i, col), centring(0, col), centring(1, col));
    }
  }
}

__global__ void sigmoid_kernel(ConstMatrix bias, Matrix a) {
  for (Index col = thread_index() / warp_size; col < a.cols; col += thread_count() / warp_size) {
    for (Index i = thread_index() % warp_size; i < a.rows; i += warp_size) {
      a(i, col) = sigmoid_of(a(i, col) + bias(i, 0));
    }
  }
}

__global__ void squares_kernel(double alpha, ConstMatrix a, double keep, Matrix out) {
  const Index lane = thread_index() % warp_size;
  for (Index col = thread_index() / warp_size; col < a.cols; col += thread_count() / warp_size) {
    double sum = 0;
    for (Index i = lane; i < a.rows; i += warp_size) sum += a(i, col) * a(i, col);
    sum = warp_sum(sum);
    if (lane == 0) out(0, col) = alpha * sum + (keep == 0 ? 0 : keep * out(0, col));
  }
}

}  // namespace

void pull_back(cudaStream_t stream, ConstMatrix phi, ConstMatrix centring, Matrix b) {
  launch_threads(pull_back_kernel, b.cols * warp_size, stream, phi, centring, b);
}

void sigmoids(cudaStream_t stream, ConstMatrix bias, Matrix a) {
  launch_threads(sigmoid_kernel, a.cols * warp_size, stream, bias, a);
}

void column_squares(cudaStream_t stream, double alpha, ConstMatrix a, double keep, Matrix out) {
  launch_threads(squares_kernel, a.cols * warp_size, stream, alpha, a, keep, out);
}

}  // namespace gprelm::detail::cuda
