// The kernels behind the `Backend` operations of the same names. They queue work on `stream`.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace gprelm::detail::cuda {

// tables.cu. Each table is on the device, and `backend` gives memory and makes copies.
Scan scan(cudaStream_t stream, Backend& backend, const View& table, std::span<const Rule> rules,
          const View& weights);
std::vector<KeyedRow> low_keys(cudaStream_t stream, Backend& backend, const Rows& rows,
                               std::uint64_t seed, std::uint64_t limit);
std::uint64_t checksum(cudaStream_t stream, Backend& backend, const Rows& rows);
HostMatrix gather(cudaStream_t stream, Backend& backend, const View& table,
                  std::span<const Index> rows);
void encode(cudaStream_t stream, const View& table, const Term* terms, ConstMatrix scale,
            Matrix out);

// features.cu
void pull_back(cudaStream_t stream, ConstMatrix phi, ConstMatrix centring, Matrix b);
void sigmoids(cudaStream_t stream, ConstMatrix bias, Matrix a);
void column_squares(cudaStream_t stream, double alpha, ConstMatrix a, double keep, Matrix out);

// steps.cu
void apply(cudaStream_t stream, const Step& step);

// elementwise.cu
void shift(cudaStream_t stream, double value, double keep, Matrix a);
void add(cudaStream_t stream, double alpha, Op op, ConstMatrix a, double keep, Matrix b);
void multiply(cudaStream_t stream, ConstMatrix a, Matrix b);
void sigmoid_slope(cudaStream_t stream, ConstMatrix h, Matrix b);
void kernel_values(cudaStream_t stream, const Kernel& kernel, ConstMatrix products,
                   ConstMatrix left, ConstMatrix right, Part part, Matrix out);
void clear_upper(cudaStream_t stream, Matrix a);
/// c = keep * c + the sum of the matrices of c's shape that lie side by side in `parts`.
void sum_parts(cudaStream_t stream, ConstMatrix parts, double keep, Matrix c);
/// Zeroes `a` unless `*info`, which is on the device, is 0.
void clear_on_failure(cudaStream_t stream, const int* info, Matrix a);

// triangle.cu
inline constexpr int largest_small_triangle = 32;
/// b = factor^-1 * b, for a `b` that is not empty.
void solve_small_triangle(cudaStream_t stream, ConstMatrix factor, Matrix b);

// whole_sums.cu
/// out = a' * b. The sides of all three are multiples of 16.
void byte_product(cudaStream_t stream, MatrixOf<const std::int8_t> a, MatrixOf<const std::int8_t> b,
                  MatrixOf<std::int32_t> out);
/// Adds to the lower triangle of `sums` its share of one strip of the bytes' Gram matrix; see
/// `WholeGram`. The strip starts at row `top`, ends at the diagonal, and is the total of the
/// matrices that lie side by side in `parts`.
void add_whole_strip(cudaStream_t stream, MatrixOf<const std::int32_t> parts, Index top,
                     WholeSums sums);

}  // namespace gprelm::detail::cuda
