#include "cuda/grid.cuh"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

/// a(i, j) = value(i, j) + keep * a(i, j).
template <class Value>
__global__ void update_kernel(Value value, double keep, Matrix a) {
  for (Index at = thread_index(); at < a.size(); at += thread_count()) {
    const Index i = at % a.rows;
    const Index j = at / a.rows;
    a(i, j) = keep == 0 ? value(i, j) : value(i, j) + keep * a(i, j);
  }
}

template <class Value>
void update(cudaStream_t stream, const Value& value, double keep, Matrix a) {
  launch_threads(update_kernel<Value>, a.size(), stream, value, keep, a);
}

struct Constant {
  double value;
  __device__ double operator()(Index /*i*/, Index /*j*/) const { return value; }
};

struct Scaled {
  double alpha;
  Op op;
  ConstMatrix a;
  __device__ double operator()(Index i, Index j) const {
    return alpha * (op == Op::plain ? a(i, j) : a(j, i));
  }
};

struct LowerPart {
  ConstMatrix a;
  __device__ double operator()(Index i, Index j) const { return i < j ? 0 : a(i, j); }
};

struct SumOfParts {
  ConstMatrix parts;
  Index width;
  __device__ double operator()(Index i, Index j) const {
    double sum = 0;
    for (Index col = j; col < parts.cols; col += width) sum += parts(i, col);
    return sum;
  }
};

}  // namespace

void shift(cudaStream_t stream, double value, double keep, Matrix a) {
  update(stream, Constant{value}, keep, a);
}

void add(cudaStream_t stream, double alpha, Op op, ConstMatrix a, double keep, Matrix b) {
  update(stream, Scaled{alpha, op, a}, keep, b);
}

void clear_upper(cudaStream_t stream, Matrix a) { update(stream, LowerPart{a}, 0, a); }

void sum_parts(cudaStream_t stream, ConstMatrix parts, double keep, Matrix c) {
  update(stream, SumOfParts{parts, c.cols}, keep, c);
}

}  // namespace gprelm::detail::cuda
