#include "cpu/cpu.hpp"
#include "cpu/floors.hpp"
#include "cpu/suites.hpp"
#include "harness.hpp"

int main(int argc, char** argv) {
  using namespace gprelm;
  return bench::run(argc, argv, [](Index shrink) {
    benchmark::AddCustomContext("cpu", devices().front().description);
    bench::add_fits(shrink);
    bench::add_predictions(shrink);
    bench::add_matrices(shrink);
    // A fit gives each thread blocks of its own, so one thread is what counts.
    bench::add_operations(detail::cpu::open(1), bench::one_thread_rates(), 1000, shrink);
  });
}
