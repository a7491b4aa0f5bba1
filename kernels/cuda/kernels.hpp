// The kernels behind the `Backend` operations of the same names. They queue work on `stream`.
#pragma once

#include <cuda_runtime.h>

#include <limits>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace gprelm::detail::cuda {

// tables.cu. Each table is on the device.
inline constexpr Index no_cell = std::numeric_limits<Index>::max();
/// The two halves of `Backend::scan`. Cells are numbered row by row.
Index first_invalid(cudaStream_t stream, const View& table, std::span<const Rule> rules);
std::vector<Moments> moments(cudaStream_t stream, const View& table, const View& weights);
std::vector<KeyedRow> low_keys(cudaStream_t stream, const Rows& rows, std::uint64_t seed,
                               std::uint64_t limit);
HostMatrix gather(cudaStream_t stream, const View& table, std::span<const Index> rows);
void encode(cudaStream_t stream, const View& table, const Term* terms, ConstMatrix scale,
            Matrix out);

// features.cu
void correlation_features(cudaStream_t stream, ConstMatrix bias, ConstMatrix scale, Matrix phi,
                          Matrix centring);
void pull_back(cudaStream_t stream, ConstMatrix phi, ConstMatrix centring, Matrix b);
void sigmoids(cudaStream_t stream, ConstMatrix bias, Matrix a);
void column_squares(cudaStream_t stream, double alpha, ConstMatrix a, double keep, Matrix out);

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

}  // namespace gprelm::detail::cuda
