#include <cblas.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "backend/cpu.hpp"
#include "cpu/floors.hpp"
#include "cpu/openblas_kernel.hpp"
#include "cpu/suites.hpp"
#include "harness.hpp"

int main(int argc, char** argv) {
  using namespace gprelm;
  // The floors come from the system's OpenBLAS, which must have as good a kernel as the library's
  // own. It reads the variable only as it loads, so the program starts again.
  const char* kernel = detail::cpu::openblas_kernel();
  if (kernel != nullptr && std::getenv("OPENBLAS_CORETYPE") == nullptr) {
    setenv("OPENBLAS_CORETYPE", kernel, 1);
    execv("/proc/self/exe", argv);
  }
  openblas_set_num_threads(1);  // Only `blas_seconds` gives it more.
  // So that a processor with AVX-512 can time the AVX2 kernels too, they follow OpenBLAS's.
  if (std::string_view(openblas_get_corename()) == "Haswell") hwy::DisableTargets(HWY_AVX2 - 1);
  return bench::run(argc, argv, [](Index shrink) {
    benchmark::AddCustomContext("cpu", devices().front().description);
    benchmark::AddCustomContext("floors_kernel", openblas_get_corename());
    bench::add_fits(shrink);
    bench::add_predictions(shrink);
    bench::add_matrices(shrink);
    // A fit gives each thread blocks of its own, so one thread is what counts.
    bench::add_operations(detail::cpu::open(1), bench::one_thread_rates(), 1000, shrink);
  });
}
