#pragma once

#include <cstdint>

#include "backend/rounding.hpp"
#include "cuda/libraries.hpp"
#include "cuda/pool.hpp"

namespace gprelm::detail::cuda {

/// `Backend::whole_syrk`. cuBLAS has no integer SYRK, and multiplies only bytes. So a value of more
/// than 8 bits is 256 * high + low, and the Gram matrix is put together from that of the bytes:
///
///   65536 * high'high + 256 * (high'low + low'high) + low'low.
///
/// Those all lie in the lower triangle of [low high]'[low high], which is formed in strips.
class WholeGram {
 public:
  WholeGram(cudaStream_t stream, const Libraries& libraries, Pool& pool, Index multiprocessors)
      : stream_(stream),
        blas_(libraries.blas.get()),
        pool_(pool),
        multiprocessors_(multiprocessors) {}

  void add(WholeBlock block, WholeSums sums);

 private:
  /// A column for each feature.
  using Bytes = MatrixOf<const std::int8_t>;
  /// Matrices of one shape, side by side.
  using Parts = MatrixOf<std::int32_t>;

  /// From the fastest. Where cuBLAS refuses one, the rest of the job takes the next. The
  /// environment variable GPRELM_CUDA_INT8 can start it further down.
  enum class Way { batched, single, own_kernel };
  static Way first_way();

  /// Adds the strip of so many rows from `top` on.
  void add_strip(Bytes bytes, Index top, Index height, WholeSums sums);
  [[nodiscard]] Index batch_count(Bytes a, Bytes b) const;
  /// Sets each of `out`'s matrices to a' * b over an equal share of the rows.
  void multiply(Bytes a, Bytes b, Parts out);
  /// The same in one call. False if cuBLAS refuses.
  bool call_cublas(Bytes a, Bytes b, Parts out);

  cudaStream_t stream_;
  cublasHandle_t blas_;
  Pool& pool_;
  Index multiprocessors_;
  Way way_ = first_way();
};

}  // namespace gprelm::detail::cuda
