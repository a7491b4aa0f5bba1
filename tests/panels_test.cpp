// The CPU's own float64 kernels against plain loops, on each vector unit.

#include <cmath>

#include "backend/cpu.hpp"
#include "support/tables.hpp"
#include "support/vector_targets.hpp"

namespace gprelm::test {
namespace {

using namespace detail;

TEST(VectorTargets, TheGramUpdateAndTheTriangularSolveOfABlock) {
  const auto backend = cpu::open(1);
  for (const auto& [order, count] : {std::pair{24, 12}, {49, 25}, {61, 31}, {131, 301}}) {
    const HostMatrix a = uniform(order, count, 1, -1, 1);
    HostMatrix factor = uniform(order, order, 2, 0, 1.0 / order);
    HostMatrix gram(order, order);
    HostMatrix product(order, count);
    for (Index i = 0; i < order; ++i) {
      factor(i, i) += 1;
      for (Index j = 0; j <= i; ++j) {
        gram(i, j) = 1;
        for (Index k = 0; k < count; ++k) {
          gram(i, j) += a(i, k) * a(j, k);
          product(i, k) += factor(i, j) * a(j, k);
        }
      }
    }
    on_each_vector_target([&] {
      HostMatrix sums(gram.rows, gram.cols, 1);
      backend->syrk(Op::plain, a.view(), 1, sums.view());
      backend->clear_upper(sums.view());
      EXPECT_LE(largest_difference(sums.values, gram.values), 1e-12) << a.rows;
      HostMatrix solved = product;
      backend->trsm(Op::plain, factor.view(), solved.view());
      EXPECT_LE(largest_difference(solved.values, a.values), 1e-13) << a.rows;
    });
  }
}

TEST(VectorTargets, TheCholeskyFactorWithAnyThreads) {
  for (const Index order : {96, 97, 143, 450}) {
    HostMatrix factor = uniform(order, order, 2, 0, 1 / static_cast<double>(order));
    HostMatrix matrix(order, order, std::nan(""));  // The upper triangle must not be read.
    for (Index i = 0; i < order; ++i) {
      factor(i, i) += 1;
      for (Index j = 0; j <= i; ++j) {
        matrix(i, j) = 0;
        for (Index k = 0; k <= j; ++k) matrix(i, j) += factor(i, k) * factor(j, k);
      }
    }
    cpu::serial().clear_upper(factor.view());
    on_each_vector_target([&] {
      for (const int threads : {1, 3}) {
        const auto backend = cpu::open(threads);
        HostMatrix got = matrix;
        ASSERT_TRUE(backend->cholesky(got.view()));
        backend->clear_upper(got.view());
        EXPECT_LE(largest_difference(got.values, factor.values), 1e-14) << order;
        for (const double wrong : {-1.0, std::nan(""), HUGE_VAL}) {
          for (const Index at : {Index{0}, order / 2, order - 1}) {
            got = matrix;
            got(at, at) = wrong;
            EXPECT_FALSE(backend->cholesky(got.view())) << order << ' ' << at << ' ' << wrong;
          }
        }
      }
    });
  }
}

}  // namespace
}  // namespace gprelm::test
