// Fits on two threads of the CPU.

#include <fmt/format.h>

#include "cpu/syrk_floor.hpp"
#include "harness.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

constexpr int hidden = 256;
constexpr int threads = 2;
const Compute on_cpu{.device = "cpu", .threads = threads};

/// Beside the fastest bare SYRK of the same shape, and the fastest that is a single call.
void primal(benchmark::State& state, Index rows, const RandomLayer& layer) {
  const Table table(rows, 1);
  const SyrkFloor floor(rows, hidden, threads);
  std::string route;
  race(state, [&] { route = fit(table.rows(rows), layer.options(on_cpu)).info().route; },
       {{"syrk", [&] { return floor.seconds(floor.best()); }},
        {"whole_syrk", [&] { return floor.seconds(floor.best_whole()); }}});
  state.SetLabel(fmt::format("{} route; syrk: {}", route, floor.best().name()));
}

/// The default fit with a fixed number of nodes, beside the same on a tenth of the rows.
void grown(benchmark::State& state, Index rows) {
  const Table table(rows, 1);
  const auto fit_first = [&](Index count) {
    fit(table.rows(count), {.hidden = hidden, .compute = on_cpu});
  };
  race(state, [&] { fit_first(rows); },
       {{"tenth", [&] { return seconds_of([&] { fit_first(rows / 10); }); }}});
}

void add_all(Index shrink) {
  benchmark::AddCustomContext("cpu", devices().front().description);
  const Index rows = 1'000'000 / shrink;
  for (const int log2_sigma : {-5, -25}) {
    const RandomLayer layer{hidden, log2_sigma};
    add("primal/" + layer.name(rows), 7, [=](auto& state) { primal(state, rows, layer); });
  }
  add(fmt::format("grown/rows:{}/hidden:{}", rows, hidden), 3,
      [=](auto& state) { grown(state, rows); });
}

}  // namespace
}  // namespace gprelm::bench

int main(int argc, char** argv) { return gprelm::bench::run(argc, argv, gprelm::bench::add_all); }
