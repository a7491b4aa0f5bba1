// usage: gprelm_bench_row MODEL ROWS
//
// Prints the microseconds that a saved regression takes for one row: its mean alone, and then with
// its bounds and `novel`, sketched and exact. ROWS holds row-major doubles. service.py runs this.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <vector>

#include "gprelm/gprelm.hpp"

namespace gprelm::bench {
namespace {

constexpr int rounds = 11;

double microseconds_a_row(const Model& model, const View& x, const Outputs& outputs,
                          const PredictOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  for (Index row = 0; row < x.rows; ++row) model.predict(x.slice(row, 1), outputs, options);
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(x.rows);
}

void measure(const Model& model, const std::filesystem::path& path) {
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream(path).read(reinterpret_cast<char*>(values.data()),
                           std::ssize(values) * Index{sizeof(double)});
  const View x{values.data(), std::ssize(values) / model.info().inputs, model.info().inputs};
  std::array<std::array<double, 1>, 3> results{};
  std::array<std::uint8_t, 1> novel{};
  const Outputs all{.mean = results[0], .lower = results[1], .upper = results[2], .novel = novel};
  std::array<std::array<double, rounds>, 3> times{};
  for (int round = 0; round < rounds; ++round) {
    times[0][round] = microseconds_a_row(model, x, {.mean = results[0]}, {});
    times[1][round] = microseconds_a_row(model, x, all, {.variance = Variance::sketched});
    times[2][round] = microseconds_a_row(model, x, all, {});
  }
  for (auto& each : times) {
    std::ranges::sort(each);
    fmt::print("{}\n", each[rounds / 2]);
  }
}

}  // namespace
}  // namespace gprelm::bench

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: gprelm_bench_row MODEL ROWS");
    gprelm::bench::measure(gprelm::Model::load(argv[1]), argv[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
