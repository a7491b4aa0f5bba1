#include "cpu/floors.hpp"

#include <cblas.h>
#include <f77blas.h>

#include <chrono>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>

#include "backend/array.hpp"
#include "backend/cpu.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

double cholesky_seconds(Index n, int threads) {
  // The back end's allocator gives it huge pages, as the fit has.
  const detail::Array matrix = detail::make_array(detail::cpu::serial(), n, n);
  const std::vector<double> values = uniform(2 * n, 4);
  for (Index col = 0; col < n; ++col) {
    std::memcpy(&matrix(0, col), &values[col], n * sizeof(double));
    matrix(col, col) = static_cast<double>(n);
  }
  auto order = static_cast<blasint>(n);
  blasint info = 0;
  std::string lower = "L";
  const double elapsed =
      blas_seconds(threads, [&] { dpotrf_(lower.data(), &order, matrix.data, &order, &info); });
  if (info != 0) throw std::runtime_error("the bare Cholesky factorisation failed");
  return elapsed;
}

Timer copy_timer(Index bytes) {
  // Some processors copy slowly between nearly the same places in two pages.
  const Index apart = detail::ceil_div(bytes, 4096) * 4096 + 2048;
  return [=, memory = std::vector<char>(apart + bytes, 1)]() mutable {
    const auto copy = [&] {
      std::memcpy(&memory[apart], memory.data(), bytes);
      benchmark::ClobberMemory();
    };
    copy();  // An operation, too, finds its operands in the cache if they fit.
    return seconds_of(copy);
  };
}

Timer gemm_timer(Index order) {
  return [n = static_cast<int>(order), a = uniform(order * order, 7),
          c = std::vector<double>(order * order)]() mutable {
    return blas_seconds(1, [&] {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a.data(), n, a.data(), n, 1,
                  c.data(), n);
    });
  };
}

}  // namespace

double blas_seconds(int threads, const std::function<void()>& work) {
  openblas_set_num_threads(threads);
  const double elapsed = seconds_of(work);
  openblas_set_num_threads(1);
  // Its threads spin for a while, which would slow whatever is timed next.
  constexpr std::chrono::duration<double> spin(0.1);
  if (threads > 1) std::this_thread::sleep_for(std::min(spin, 100 * elapsed * spin));
  return elapsed;
}

Rival cholesky_floor(Index n, int threads) {
  return {"potrf", [=] { return cholesky_seconds(n, threads); }};
}

Rates one_thread_rates() { return {copy_timer, gemm_timer}; }

}  // namespace gprelm::bench
