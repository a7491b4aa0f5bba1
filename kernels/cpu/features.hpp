// Vector kernels, compiled for several instruction sets and chosen at run time.
#pragma once

#include <string>

#include "backend/elements.hpp"

namespace gprelm::detail::cpu {

/// The instruction set in use, such as "AVX2".
std::string vector_target();

/// `Backend::sigmoid` and `Backend::correlation_features`, on the calling thread.
void sigmoids(ConstMatrix bias, Matrix a);
void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi, Matrix centring);

/// out[i] = kernel(products[i], left[i] + right).
void kernel_values(const Kernel& kernel, const double* products, const double* left, double right,
                   Index count, double* out);

/// c = a * b, for a c of at least 64 rows and 4 columns. Where `a` has few columns, as a layer's
/// weights have, BLAS spends a third of its time clearing c and packing.
void thin_product(ConstMatrix a, ConstMatrix b, Matrix c);

double sum_of_squares(const double* values, Index count);

}  // namespace gprelm::detail::cpu
