// Where the CPU back end stands in for Highway, or keeps LAPACK within its limits.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <string>

#include "backend/cpu.hpp"
#include "cpu/blas.hpp"
#include "cpu/features.hpp"
#include "cpu/vector_units.hpp"

namespace gprelm::test {
namespace {

#ifdef __x86_64__
TEST(VectorUnits, AreThoseThatHighwayFinds) {
  constexpr std::int64_t detected = HWY_SSSE3 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3;
  EXPECT_EQ(detail::cpu::x86_targets() & detected, hwy::SupportedTargets() & detected);
  EXPECT_NE(devices().front().description.find(detail::cpu::vector_target()), std::string::npos);
}
#endif

// The matrices have no values, since a refusal must come before any is read.
TEST(Lapack, AWorkspacePast32BitsIsRefused) {
  const auto square = [](Index order) { return detail::Matrix{nullptr, order, order, order}; };
  const auto expect_short_of_memory = [](const auto& call) {
    try {
      call();
      ADD_FAILURE() << "It was not refused";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Error::Code::memory) << error.what();
    }
  };
  for (const Index order : {32767, 46341, 65537}) {
    expect_short_of_memory([&] { detail::blas::syevd(square(order), true); });
  }
  for (const Index order : {detail::cpu::most_svd_order + 1, Index{37838}, Index{65537}}) {
    expect_short_of_memory(
        [&] { detail::blas::gesdd(square(order), square(order), square(order)); });
  }
}

}  // namespace
}  // namespace gprelm::test
