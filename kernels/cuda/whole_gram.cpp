#include "cuda/whole_gram.hpp"

#include <algorithm>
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

/// A small Gram matrix has too few tiles to occupy the card, however many rows there are. So the
/// rows are split into batches, for about 256 tiles of 128 x 128 in all. Each batch writes its own
/// sums, which is repaid only by some hundreds of rows.
Index batch_count(Index order, Index rows) {
  const Index tiles = ceil_div(order, 128) * ceil_div(order, 128);
  return std::clamp<Index>(std::min(rows / 512, 256 / tiles), 1, 64);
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
  const Index order = padded(block.width);
  const Index rows = padded(block.count);
  if (order == 0 || rows == 0) return;
  // The rows that equal batches leave over take one more matrix.
  const Index batches = batch_count(order, std::min(rows, longest_stretch));
  const Index matrices = batches == 1 ? 1 : batches + 1;
  const auto memory = pool_.allocate(matrices * order * order * Index{sizeof(std::int32_t)});
  const Parts room{static_cast<std::int32_t*>(memory.get()), order, matrices * order, order};

  for (Index first = 0; first < rows; first += longest_stretch) {
    const auto slice = [&](int number) {
      return Bytes{
          static_cast<const std::int8_t*>(block.data) + block.cuda_offset(0, first, number),
          std::min(longest_stretch, rows - first), order, block.cuda_pitch()};
    };
    const Bytes low = slice(0);
    add_whole_parts(stream_, multiply(low, low, room), 1, false, sums);
    if (block.bits <= 8) continue;
    const Bytes high = slice(1);
    add_whole_parts(stream_, multiply(high, low, room), 256, true, sums);
    add_whole_parts(stream_, multiply(high, high, room), 65536, false, sums);
  }
}

WholeGram::Parts WholeGram::multiply(Bytes a, Bytes b, Parts room) {
  const Index order = a.cols;
  const Index batches = batch_count(order, a.rows);
  if (way_ == Way::batched && batches > 1) {
    const Index shared = a.rows / batches / row_alignment * row_alignment * batches;
    const Index rest = a.rows - shared;
    const Parts parts = room.col_range(0, batches * order);
    if (call_cublas(a.row_range(0, shared), b.row_range(0, shared), parts)) {
      if (rest == 0) return parts;
      if (call_cublas(a.row_range(shared, rest), b.row_range(shared, rest),
                      room.col_range(parts.cols, order))) {
        return room.col_range(0, parts.cols + order);
      }
    }
    way_ = Way::single;
  }
  if (way_ != Way::own_kernel) {
    if (call_cublas(a, b, room.col_range(0, order))) return room.col_range(0, order);
    way_ = Way::own_kernel;
  }
  byte_product(stream_, a, b, room.col_range(0, order));
  return room.col_range(0, order);
}

bool WholeGram::call_cublas(Bytes a, Bytes b, Parts out) {
  constexpr std::int32_t alpha = 1;
  constexpr std::int32_t beta = 0;
  const int order = narrow_size(out.rows);
  const int batches = narrow_size(out.cols / out.rows);
  const int each = narrow_size(a.rows / batches);
  const int pitch = narrow_size(a.stride);
  const cublasStatus_t status =
      batches == 1
          ? cublasGemmEx(blas_, CUBLAS_OP_T, CUBLAS_OP_N, order, order, each, &alpha, a.data,
                         CUDA_R_8I, pitch, b.data, CUDA_R_8I, pitch, &beta, out.data, CUDA_R_32I,
                         order, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT)
          : cublasGemmStridedBatchedEx(
                blas_, CUBLAS_OP_T, CUBLAS_OP_N, order, order, each, &alpha, a.data, CUDA_R_8I,
                pitch, each, b.data, CUDA_R_8I, pitch, each, &beta, out.data, CUDA_R_32I, order,
                out.rows * out.rows, batches, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) return false;
  check(status, "cublasGemmEx");
  return true;
}

}  // namespace gprelm::detail::cuda
