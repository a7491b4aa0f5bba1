// Kernels in which a warp takes one column, that is one row of the table.

#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

constexpr int correlating_warps = 4;

/// It passes over a row's outputs three times. If there are at most `Room`, they wait in shared
/// memory meanwhile, since the rows that a card has in hand would overflow its cache.
template <int Room>
__global__ void correlation_kernel(ConstMatrix bias, ConstMatrix scale, Matrix phi,
                                   Matrix centring) {
  __shared__ double waiting[correlating_warps][Room];  // NOLINT(modernize-avoid-c-arrays)
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  const auto nodes = static_cast<int>(phi.rows - 1);
  for (Index col = thread_index() / warp_size; col < phi.cols; col += thread_count() / warp_size) {
    // A lane reads back only what it wrote itself, so the passes need no barrier.
    double* column = &phi(0, col);
    double* h = column;
    if (nodes <= Room) {
      h = waiting[threadIdx.x / warp_size];
      GPRELM_UNROLL
      for (int at = 0; at < Room; at += warp_size) {
        if (at + lane < nodes) waiting[threadIdx.x / warp_size][at + lane] = column[at + lane];
      }
    }
    double sum = 0;
    for (int i = lane; i < nodes; i += warp_size) sum += h[i] = sigmoid_of(h[i] + bias.data[i]);
    const double mean = warp_sum(sum) / static_cast<double>(nodes);
    double squares = 0;
    for (int i = lane; i < nodes; i += warp_size) squares += (h[i] - mean) * (h[i] - mean);
    const double weight = scale.empty() ? 1 : scale(0, col);
    const double gain = weight * correlation_gain(warp_sum(squares), mean, nodes);
    for (int i = lane; i < nodes; i += warp_size) column[i] = (h[i] - mean) * gain;
    if (lane == 0) {
      phi(nodes, col) = weight * sqrt_half;
      centring(0, col) = mean;
      centring(1, col) = gain;
    }
  }
}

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

void correlation_features(cudaStream_t stream, ConstMatrix bias, ConstMatrix scale, Matrix phi,
                          Matrix centring) {
  if (phi.cols == 0) return;
  const Index nodes = phi.rows - 1;
  const Index blocks = std::min<Index>(ceil_div(phi.cols, correlating_warps), 1 << 16);
  launch(nodes > 384 && nodes <= 1024 ? correlation_kernel<1024> : correlation_kernel<384>,
         static_cast<unsigned>(blocks), correlating_warps * warp_size, stream, bias, scale, phi,
         centring);
}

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
