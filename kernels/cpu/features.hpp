// Vector kernels, compiled for several instruction sets and chosen at run time.
#pragma once

#include <string>

#include "backend/matrix.hpp"

namespace gprelm::detail::cpu {

/// The instruction set in use, such as "AVX2".
std::string vector_target();

/// `Backend::sigmoid` and `Backend::correlation_features`, on the calling thread.
void sigmoids(ConstMatrix bias, Matrix a);
void correlation_features(ConstMatrix bias, ConstMatrix scale, Matrix phi, Matrix centring);

double sum_of_squares(const double* values, Index count);

}  // namespace gprelm::detail::cpu
