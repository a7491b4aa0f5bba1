// The dense operations of `Backend`, shared out among threads as single-threaded BLAS calls.
#pragma once

#include "backend/backend.hpp"

namespace gprelm::detail::cpu {

void gemm(int threads, double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep,
          Matrix c);
void syrk(int threads, double alpha, Op op, ConstMatrix a, double keep, Matrix c);
void trsm(int threads, Op op, ConstMatrix factor, Matrix b);
bool cholesky(int threads, Matrix a);
void cholesky_solve(int threads, ConstMatrix factor, Matrix b);
void qr(int threads, Matrix a);

}  // namespace gprelm::detail::cpu
