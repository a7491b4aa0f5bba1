// BLAS and LAPACK on the calling thread, with shapes taken from the matrices. Our own threads share
// out the work, so there is no global thread count for concurrent fits to dispute.
#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace gprelm::detail::blas {

void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c);
void syrk(double alpha, Op op, ConstMatrix a, double keep, Matrix c);
/// b = op(factor)^-1 * b.
void trsm_left(Op op, ConstMatrix factor, Matrix b);
/// b = b * factor'^-1.
void trsm_right(ConstMatrix factor, Matrix b);
bool potrf(Matrix a);
void potrs(ConstMatrix factor, Matrix b);
/// With vectors, throws `Code::memory` past order 32,766 and leaves `a` as it was.
std::vector<double> syevd(Matrix a, bool vectors);
/// The thin singular value decomposition. It destroys `a`.
std::vector<double> gesdd(Matrix a, Matrix u, Matrix vt);
/// QR of a tall panel; `t` gets the block reflector's triangular factor.
void geqrt(Matrix panel, Matrix t);
/// c = Q' * c, for the Q that `geqrt` left.
void larfb(ConstMatrix panel, ConstMatrix t, Matrix c);

}  // namespace gprelm::detail::blas
