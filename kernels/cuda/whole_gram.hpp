#pragma once

#include <cstdint>

#include "backend/rounding.hpp"
#include "cuda/libraries.hpp"
#include "cuda/pool.hpp"

namespace gprelm::detail::cuda {

/// `Backend::whole_syrk`. cuBLAS has no integer SYRK, and multiplies only bytes. So a value of more
/// than 8 bits is 256 * high + low, and the Gram matrix is put together from three products:
///
///   65536 * high'high + 256 * (high'low + low'high) + low'low.
class WholeGram {
 public:
  WholeGram(cudaStream_t stream, const Libraries& libraries, Pool& pool)
      : stream_(stream), blas_(libraries.blas.get()), pool_(pool) {}

  void add(WholeBlock block, WholeSums sums);

 private:
  /// A column for each feature.
  using Bytes = MatrixOf<const std::int8_t>;
  /// Square matrices side by side.
  using Parts = MatrixOf<std::int32_t>;

  /// From the fastest. Where cuBLAS refuses one, the rest of the job takes the next. The
  /// environment variable GPRELM_CUDA_INT8 can start it further down.
  enum class Way { batched, single, own_kernel };
  static Way first_way();

  /// Sets the first of `room`'s matrices to ones that add up to a' * b, and returns those.
  Parts multiply(Bytes a, Bytes b, Parts room);
  /// Each of `out`'s matrices takes an equal share of the rows. False if cuBLAS refuses.
  bool call_cublas(Bytes a, Bytes b, Parts out);

  cudaStream_t stream_;
  cublasHandle_t blas_;
  Pool& pool_;
  Way way_ = first_way();
};

}  // namespace gprelm::detail::cuda
