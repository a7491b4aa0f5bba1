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

struct Product {
  ConstMatrix a;
  ConstMatrix b;
  __device__ double operator()(Index i, Index j) const {
    return a(a.rows == 1 ? 0 : i, j) * b(i, j);
  }
};

struct SigmoidSlope {
  ConstMatrix h;
  ConstMatrix b;
  __device__ double operator()(Index i, Index j) const { return b(i, j) * h(i, j) * (1 - h(i, j)); }
};

__global__ void kernel_kernel(Kernel kernel, ConstMatrix products, ConstMatrix left,
                              ConstMatrix right, Part part, Matrix out) {
  for (Index at = thread_index(); at < out.size(); at += thread_count()) {
    const Index i = at % out.rows;
    const Index j = at / out.rows;
    if (part == Part::whole || i >= j) out(i, j) = kernel(products(i, j), left(0, i) + right(0, j));
  }
}

struct SumOfParts {
  ConstMatrix parts;
  Index width;
  Index count;
  __device__ double operator()(Index i, Index j) const {
    return strided_sum<double>(&parts(i, j), width * parts.stride, count);
  }
};

struct UnlessFailed {
  ConstMatrix a;
  const int* info;
  __device__ double operator()(Index i, Index j) const { return *info == 0 ? a(i, j) : 0; }
};

}  // namespace

void shift(cudaStream_t stream, double value, double keep, Matrix a) {
  update(stream, Constant{value}, keep, a);
}

void add(cudaStream_t stream, double alpha, Op op, ConstMatrix a, double keep, Matrix b) {
  update(stream, Scaled{alpha, op, a}, keep, b);
}

void multiply(cudaStream_t stream, ConstMatrix a, Matrix b) { update(stream, Product{a, b}, 0, b); }

void sigmoid_slope(cudaStream_t stream, ConstMatrix h, Matrix b) {
  update(stream, SigmoidSlope{h, b}, 0, b);
}

void kernel_values(cudaStream_t stream, const Kernel& kernel, ConstMatrix products,
                   ConstMatrix left, ConstMatrix right, Part part, Matrix out) {
  launch_threads(kernel_kernel, out.size(), stream, kernel, products, left, right, part, out);
}

void clear_upper(cudaStream_t stream, Matrix a) { update(stream, LowerPart{a}, 0, a); }

void sum_parts(cudaStream_t stream, ConstMatrix parts, double keep, Matrix c) {
  update(stream, SumOfParts{parts, c.cols, parts.cols / c.cols}, keep, c);
}

void clear_on_failure(cudaStream_t stream, const int* info, Matrix a) {
  update(stream, UnlessFailed{a, info}, 0, a);
}

}  // namespace gprelm::detail::cuda
