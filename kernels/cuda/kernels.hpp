// The kernels behind the `Backend` operations of the same names. They queue work on `stream`.
#pragma once

#include <cuda_runtime.h>

#include <span>

#include "backend/backend.hpp"

namespace gprelm::detail::cuda {

// tables.cu. Each table is on the device.
Scan scan(cudaStream_t stream, const View& table, std::span<const Rule> rules, const View& weights);
HostMatrix gather(cudaStream_t stream, const View& table, std::span<const Index> rows);
void encode(cudaStream_t stream, const View& table, const Term* terms, ConstMatrix scale,
            Matrix out);

// features.cu
void correlation_features(cudaStream_t stream, ConstMatrix bias, ConstMatrix scale, Matrix phi);
void column_squares(cudaStream_t stream, double alpha, ConstMatrix a, double keep, Matrix out);

// elementwise.cu
void shift(cudaStream_t stream, double value, double keep, Matrix a);
void add(cudaStream_t stream, double alpha, Op op, ConstMatrix a, double keep, Matrix b);
void clear_upper(cudaStream_t stream, Matrix a);
/// c = keep * c + the sum of the matrices of c's shape that lie side by side in `parts`.
void sum_parts(cudaStream_t stream, ConstMatrix parts, double keep, Matrix c);

}  // namespace gprelm::detail::cuda
