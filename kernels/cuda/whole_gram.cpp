#include "cuda/whole_gram.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "base/fail.hpp"
#include "cuda/kernels.hpp"

namespace gprelm::detail::cuda {
namespace {

/// Batches start at multiples of this many rows, which keeps cuBLAS's fastest alignment.
constexpr Index row_alignment = 128;

/// A product of bytes is at most 2^14, so a 32-bit sum holds 131,071 of them.
constexpr Index longest_stretch = 131071 / row_alignment * row_alignment;

Index power_of_two_up_to(Index most) {
  return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(most)));
}

/// Lower strips would leave out more of the upper triangle, but cuBLAS's quickest kernels want
/// large products whose sides are powers of two. What is left over makes the last strip.
Index strip_height(Index order) {
  return std::clamp<Index>(power_of_two_up_to(2 * order / 3), 256, 1024);
}

/// Of the calls for INT8, those with 32-bit sizes are the ones in wide use.
int narrow_size(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    fail(Code::device, "a block of {} rows is too long for cuBLAS", size);
  }
  return static_cast<int>(size);
}

}  // namespace

WholeGram::Way WholeGram::first_way() {
  const char* setting = std::getenv("GPRELM_CUDA_INT8");
  const std::string_view name = setting == nullptr ? "batched" : setting;
  if (name == "batched") return Way::batched;
  if (name == "single") return Way::single;
  if (name == "kernel") return Way::own_kernel;
  fail(Code::option, "GPRELM_CUDA_INT8 is \"{}\"; use batched, single or kernel", name);
}

void WholeGram::add(WholeBlock block, WholeSums sums) {
  const Bytes bytes{static_cast<const std::int8_t*>(block.data), padded(block.count),
                    (block.bits > 8 ? 2 : 1) * padded(block.width), block.cuda_pitch()};
  if (bytes.empty()) return;
  const Index height = strip_height(bytes.cols);
  for (Index top = 0; top < bytes.cols; top += height) {
    add_strip(bytes, top, std::min(height, bytes.cols - top), sums);
  }
}

void WholeGram::add_strip(Bytes bytes, Index top, Index height, WholeSums sums) {
  const Bytes a = bytes.col_range(top, height);
  const Bytes b = bytes.col_range(0, top + height);
  const Index batches = batch_count(a, b);
  const Index shared =
      batches == 1 ? a.rows : a.rows / batches / row_alignment * row_alignment * batches;
  // The rows that equal batches leave over take one more matrix.
  const Index rest = a.rows - shared;
  const Index cols = (batches + (rest > 0 ? 1 : 0)) * b.cols;
  const auto memory = pool_.allocate(height * cols * Index{sizeof(std::int32_t)});
  const Parts parts{static_cast<std::int32_t*>(memory.get()), height, cols, height};
  multiply(a.row_range(0, shared), b.row_range(0, shared), parts.col_range(0, batches * b.cols));
  if (rest > 0) {
    multiply(a.row_range(shared, rest), b.row_range(shared, rest),
             parts.col_range(batches * b.cols, b.cols));
  }
  add_whole_strip(stream_, parts, top, sums);
}

Index WholeGram::batch_count(Bytes a, Bytes b) const {
  const Index fewest = ceil_div(a.rows, longest_stretch);
  if (way_ != Way::batched) return fewest;
  // A small product has too few tiles to occupy the card, however many rows there are. But each
  // batch writes its own sums, which is repaid only by some hundreds of rows.
  const Index tiles = ceil_div(a.cols, 128) * ceil_div(b.cols, 128);
  const Index wanted = std::min({a.rows / 512, 2 * multiprocessors_ / tiles, Index{32}});
  // A full block's rows are a multiple of a power of two, so that none are left over.
  return std::max(fewest, power_of_two_up_to(wanted));
}

void WholeGram::multiply(Bytes a, Bytes b, Parts out) {
  const Index batches = out.cols / b.cols;
  if (way_ == Way::batched && batches > 1) {
    if (call_cublas(a, b, out)) return;
    way_ = Way::single;
  }
  const Index each = a.rows / batches;
  for (Index batch = 0; batch < batches; ++batch) {
    const Bytes left = a.row_range(batch * each, each);
    const Bytes right = b.row_range(batch * each, each);
    const Parts product = out.col_range(batch * b.cols, b.cols);
    if (way_ != Way::own_kernel && call_cublas(left, right, product)) continue;
    way_ = Way::own_kernel;
    byte_product(stream_, left, right, product);
  }
}

bool WholeGram::call_cublas(Bytes a, Bytes b, Parts out) {
  constexpr std::int32_t alpha = 1;
  constexpr std::int32_t beta = 0;
  const int height = narrow_size(a.cols);
  const int width = narrow_size(b.cols);
  const int batches = narrow_size(out.cols / b.cols);
  const int each = narrow_size(a.rows / batches);
  const int pitch = narrow_size(a.stride);
  const cublasStatus_t status =
      batches == 1
          ? cublasGemmEx(blas_, CUBLAS_OP_T, CUBLAS_OP_N, height, width, each, &alpha, a.data,
                         CUDA_R_8I, pitch, b.data, CUDA_R_8I, pitch, &beta, out.data, CUDA_R_32I,
                         height, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT)
          : cublasGemmStridedBatchedEx(blas_, CUBLAS_OP_T, CUBLAS_OP_N, height, width, each, &alpha,
                                       a.data, CUDA_R_8I, pitch, each, b.data, CUDA_R_8I, pitch,
                                       each, &beta, out.data, CUDA_R_32I, height, a.cols * b.cols,
                                       batches, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) return false;
  check(status, "cublasGemmEx");
  return true;
}

}  // namespace gprelm::detail::cuda
