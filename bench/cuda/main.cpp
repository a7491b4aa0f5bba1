// The benchmarks on the first GPU.

#include <fmt/format.h>

#include "backend/module.hpp"
#include "cuda/common.hpp"
#include "cuda/floors.hpp"
#include "cuda/suites.hpp"
#include "harness.hpp"

namespace gprelm::bench {
namespace {

void add_context(const Device& gpu) {
  benchmark::AddCustomContext("gpu", gpu.description);
  benchmark::AddCustomContext("cuda", library_versions());
  for (const char* name : {gram_variable, "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    benchmark::AddCustomContext(name, environment(name, "unset"));
  }
}

int run_on_gpu(int argc, char** argv) {
  const Device gpu = devices().at(1);
  if (!gpu.available) {
    const bool required = environment("GPRELM_REQUIRE_GPU", "0") == "1";
    fmt::print(stderr, "{}: no GPU: {}\n", required ? "FAILED" : "SKIPPED", gpu.description);
    return required ? 1 : 0;
  }
  return run(argc, argv, [&](Index shrink) {
    add_context(gpu);
    add_cold_starts(shrink);
    add_small_calls(shrink);
    add_precisions(shrink);
    add_default_fits(shrink);
    add_papers_layer(shrink, gpu.memory);
    add_operations(detail::cuda_module().open(0, 2), gpu_rates(), 8192, shrink);
  });
}

}  // namespace
}  // namespace gprelm::bench

int main(int argc, char** argv) { return gprelm::bench::run_on_gpu(argc, argv); }
