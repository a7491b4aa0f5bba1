// Float64 fits and predictions with the papers' random layer, beside bare cuBLAS and cuSOLVER.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "cuda/common.hpp"
#include "cuda/floors.hpp"
#include "cuda/suites.hpp"
#include "harness.hpp"

namespace gprelm::bench {
namespace {

/// Races `work` against each bare Gram product and `others`, and adds its ratio to the fastest one.
void race_gram(benchmark::State& state, const Timer& work, Index rows, Index cols,
               std::vector<Rival> others = {}) {
  const std::vector<Rival> floors = gram_floors(rows, cols);
  others.insert(others.end(), floors.begin(), floors.end());
  race(state, work, others);
  double most = 0;
  for (const Rival& floor : floors)
    most = std::max(most, state.counters["over_" + floor.name].value);
  state.counters["over_fastest_gram"] = most;
}

void primal(benchmark::State& state, Index count, int device, const RandomLayer& layer) {
  const PlacedRows rows(count, device);
  const FitOptions options = layer.options(on_gpu);
  warm_up(rows.get(), options);
  std::string route;
  race_gram(state, timed([&] { route = fit(rows.get(), options).info().route; }), count,
            layer.hidden);
  state.SetLabel(route + " route");
}

/// Host rows in chunks, from a buffer of `held` rows that is played again and again.
void stream(benchmark::State& state, Index count, Index held, const RandomLayer& layer) {
  const Rows buffer = table_of(held).rows(held);
  Replay source(buffer, count, held / 25);
  const FitOptions options = layer.options(on_gpu);
  warm_up(buffer, options);
  race_gram(state, timed([&] { fit(source, options); }), count, layer.hidden,
            {upload_floor(count * (inputs + 1) * Index{sizeof(double)})});
}

/// A fit, beside the same with each way of forming the Gram matrix forced.
void gram_variants(benchmark::State& state, Index count, const RandomLayer& layer) {
  const PlacedRows rows(count, 0);
  const FitOptions options = layer.options(on_gpu);
  warm_up(rows.get(), options);
  const Timer work = timed([&] { fit(rows.get(), options); });
  const std::string usual = environment(gram_variable, "auto");
  const auto forced = [&](const char* variant) {
    return Rival{fmt::format("fit_by_{}", variant), [&, variant] {
                   setenv(gram_variable, variant, 1);
                   const double elapsed = work();
                   setenv(gram_variable, usual.c_str(), 1);
                   return elapsed;
                 }};
  };
  race(state, work, {forced("syrk"), forced("gemm"), forced("batched")});
}

void dual(benchmark::State& state, Index count, const RandomLayer& layer) {
  const Rows rows = table_of(count).rows(count);
  FitOptions options = layer.options(on_gpu);
  const Model by_primal = fit(rows, options);
  options.solver = Solver::dual;
  warm_up(rows, options);
  std::optional<Model> by_dual;
  race(state, timed([&] { by_dual = fit(rows, options); }), {cholesky_floor(count)});
  const double difference = disagreement(*by_dual, by_primal);
  state.counters["disagreement"] = difference;
  if (!(difference <= 1e-6)) {
    throw std::runtime_error(fmt::format(
        "the dual and primal means differ by {:.1e} of the target's range", difference));
  }
}

void rbf(benchmark::State& state, Index count, const RandomLayer& layer) {
  const Rows rows = table_of(count).rows(count);
  const FitOptions options = layer.rbf_options(on_gpu);
  warm_up(rows, options);
  race(state, timed([&] { fit(rows, options); }), {cholesky_floor(count)});
}

/// The mean and its deviation, beside the mean alone, and Gram products with the variance's flops.
void predict(benchmark::State& state, Index count, int device, const RandomLayer& layer) {
  const PlacedRows rows(count, device);
  const Model model = fit(rows.get(), layer.options(on_gpu));
  std::vector<double> mean(count);
  std::vector<double> deviation(count);
  const auto fill = [&](const Outputs& outputs) {
    return timed([&, outputs] { model.predict(rows.get().x, outputs, {.compute = on_gpu}); });
  };
  const Timer with_variance = fill({.mean = mean, .deviation = deviation});
  with_variance();
  race_gram(state, with_variance, count, layer.hidden, {{"mean_alone", fill({.mean = mean})}});
  state.SetItemsProcessed(state.iterations() * count);
}

void add_primal(Index shrink) {
  for (const Index count : {1'000'000 / shrink, 10'000'000 / shrink}) {
    for (const RandomLayer layer : {RandomLayer{256, 0}, {256, -25}, {1024, 0}, {1024, -25}}) {
      for (const int device : {host, 0}) {
        add(fmt::format("primal/{}/{}", place(device), layer.name(count)), gpu_rounds,
            [=](auto& state) { primal(state, count, device, layer); });
      }
    }
  }
}

void add_streams(Index shrink) {
  const RandomLayer layer{256, 0};
  const Index held = 25'000'000 / shrink;  // 3.4 GB.
  for (const Index count : {1'000'000, 10'000'000, 100'000'000, 1'000'000'000}) {
    add("stream/" + layer.name(count / shrink), count < 1'000'000'000 ? gpu_rounds : 1,
        [=](auto& state) { stream(state, count / shrink, held, layer); });
  }
}

void add_gram_variants(Index count) {
  for (const RandomLayer layer : {RandomLayer{256, 0}, {512, 0}, {1024, 0}}) {
    add("primal_variants/device/" + layer.name(count), gpu_rounds,
        [=](auto& state) { gram_variants(state, count, layer); });
  }
}

void add_dual(Index shrink, Index free_bytes) {
  const RandomLayer layer{256, 0};
  // Eight bytes an element, and one to spare for the workspaces.
  const auto most = static_cast<Index>(std::sqrt(free_bytes / 9));
  // From 46,341 rows on, the matrix has more elements than an int can count.
  for (const Index full : {Index{20'000}, Index{46'341}, Index{60'000}, most}) {
    const Index count = full / shrink;
    const std::string name = "dual/host/" + layer.name(count);
    if (count > most) {
      fmt::print(stderr, "SKIPPED {}: the GPU has room for {} rows\n", name, most);
    } else {
      add(name, full == most ? 1 : gpu_rounds, [=](auto& state) { dual(state, count, layer); });
    }
  }
  const Index count = 20'000 / shrink;
  const RandomLayer narrower{200, -5};
  add("rbf/host/" + narrower.name(count), gpu_rounds,
      [=](auto& state) { rbf(state, count, narrower); });
}

void add_predict(Index count) {
  for (const RandomLayer layer : {RandomLayer{256, 0}, {1024, 0}}) {
    for (const int device : {host, 0}) {
      add(fmt::format("predict/{}/{}", place(device), layer.name(count)), gpu_rounds,
          [=](auto& state) { predict(state, count, device, layer); });
    }
  }
}

}  // namespace

void add_papers_layer(Index shrink, Index free_bytes) {
  add_primal(shrink);
  add_streams(shrink);
  add_gram_variants(10'000'000 / shrink);
  add_dual(shrink, free_bytes);
  add_predict(1'000'000 / shrink);
}

}  // namespace gprelm::bench
