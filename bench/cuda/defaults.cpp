// What most callers do: default fits, and small calls. Each is raced against the CPU.

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "cuda/common.hpp"
#include "cuda/suites.hpp"
#include "harness.hpp"

namespace gprelm::bench {
namespace {

/// One call is so short that a median needs more of them.
constexpr int small_rounds = 25;

/// A shrunk size that still leaves rows to hold out.
Index shrunk_rows(Index rows, Index shrink) { return std::max<Index>(rows / shrink, 30); }

void default_fit(benchmark::State& state, Index count, Precision precision) {
  const Rows rows = table_of(count).rows(count);
  const auto fit_on = [&](const Compute& compute, std::optional<Model>& model) {
    return timed([&rows, &model, compute, precision] {
      model = fit(rows, {.compute = compute, .precision = precision});
    });
  };
  std::optional<Model> by_gpu;
  std::optional<Model> by_cpu;
  // The first round also loads the kernels, which the median leaves out.
  race(state, fit_on(on_gpu, by_gpu), {{"cpu", fit_on(on_cpu, by_cpu)}});

  const auto describe = [](const Model& model) {
    return fmt::format("{} nodes, {}", model.info().hidden, arithmetic_of(model));
  };
  state.SetLabel(fmt::format("{}; on the CPU {}", describe(*by_gpu), describe(*by_cpu)));
  const double difference = disagreement(*by_gpu, *by_cpu);
  state.counters["disagreement"] = difference;
  if (!(difference <= 1e-6)) {
    complain(fmt::format("on {} rows, the GPU's and the CPU's means differ by {:.1e} of the range",
                         count, difference));
  }
}

/// Races `call` on the GPU against the same on the CPU, after one of each.
void race_small(benchmark::State& state, const std::function<void(const Compute&)>& call) {
  call(on_gpu);
  call(on_cpu);
  race(state, timed([&] { call(on_gpu); }), {{"cpu", timed([&] { call(on_cpu); })}});
}

void small_fit(benchmark::State& state, Index count, const RandomLayer& layer) {
  const Rows rows = table_of(count).rows(count);
  race_small(state, [&](const Compute& compute) { fit(rows, layer.options(compute)); });
}

void small_prediction(benchmark::State& state, Index count, Index fitted,
                      const RandomLayer& layer) {
  const Model model = fit(table_of(fitted).rows(fitted), layer.options(on_cpu));
  const View x = table_of(count).rows(count).x;
  std::vector<double> mean(count);
  std::vector<double> lower(count);
  std::vector<double> upper(count);
  race_small(state, [&](const Compute& compute) {
    model.predict(x, {.mean = mean, .lower = lower, .upper = upper}, {.compute = compute});
  });
}

}  // namespace

void add_default_fits(Index shrink) {
  const auto add_one = [&](Index full, Precision precision, const char* name) {
    const Index count = shrunk_rows(full, shrink);
    add(fmt::format("default/rows:{}/precision:{}", count, name), gpu_rounds,
        [=](auto& state) { default_fit(state, count, precision); });
  };
  add_one(32'000, Precision::automatic, "auto");
  add_one(32'000, Precision::float64, "float64");
  add_one(1'000'000, Precision::automatic, "auto");
}

void add_small_calls(Index shrink) {
  const RandomLayer layer{256, -5};
  const Index fitted = shrunk_rows(1000, shrink);
  add("small/fit/" + layer.name(fitted), small_rounds,
      [=](auto& state) { small_fit(state, fitted, layer); });
  for (const Index count : {Index{16}, fitted, 10 * fitted}) {
    add("small/intervals/" + layer.name(count), small_rounds,
        [=](auto& state) { small_prediction(state, count, fitted, layer); });
  }
}

}  // namespace gprelm::bench
