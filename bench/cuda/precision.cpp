// What fast precision gains over float64, on the same rows and layer.

#include <fmt/format.h>

#include <optional>

#include "cuda/common.hpp"
#include "cuda/suites.hpp"
#include "harness.hpp"

namespace gprelm::bench {
namespace {

void fast_beside_float64(benchmark::State& state, Index count, int device,
                         const RandomLayer& layer) {
  const PlacedRows rows(count, device);
  const auto fit_in = [&](Precision precision, std::optional<Model>& model) {
    FitOptions options = layer.options(on_gpu);
    options.precision = precision;
    warm_up(rows.get(), options);
    return timed([&rows, &model, options] { model = fit(rows.get(), options); });
  };
  std::optional<Model> fast;
  std::optional<Model> float64;
  race(state, fit_in(Precision::fast, fast), {{"float64", fit_in(Precision::float64, float64)}});
  state.counters["speed_up"] = 1 / state.counters["over_float64"].value;
  state.counters["bits"] = static_cast<double>(fast->info().bits);
  state.counters["disagreement"] = disagreement(*fast, *float64);
  std::string label = fmt::format("{} beside {}", arithmetic_of(*fast), arithmetic_of(*float64));
  for (const std::string& warning : fast->info().warnings) label += "; " + warning;
  state.SetLabel(label);
}

}  // namespace

void add_precisions(Index shrink) {
  const Index count = 10'000'000 / shrink;
  for (const int device : {0, host}) {
    for (const RandomLayer layer : {RandomLayer{1024, -2}, {1024, 0}, {256, -2}, {256, 0}}) {
      add(fmt::format("precision/{}/{}", place(device), layer.name(count)), gpu_rounds,
          [=](auto& state) { fast_beside_float64(state, count, device, layer); });
    }
  }
}

}  // namespace gprelm::bench
