// Bare calls of the shared OpenBLAS and of memcpy.
#pragma once

#include <functional>

#include "harness.hpp"
#include "operations.hpp"

namespace gprelm::bench {

/// The seconds of `work` while OpenBLAS has so many threads. It has one otherwise.
double blas_seconds(int threads, const std::function<void()>& work);

/// "potrf": dpotrf of order `n`. It holds its matrix only while it runs.
Rival cholesky_floor(Index n, int threads);

Rates one_thread_rates();

}  // namespace gprelm::bench
