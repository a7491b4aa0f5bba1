// Fits and predictions on the first GPU.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <stdexcept>

#include "backend/module.hpp"
#include "cuda/device.hpp"
#include "cuda/floors.hpp"
#include "harness.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

constexpr int rounds = 3;
constexpr const char* gram_variable = "GPRELM_CUDA_GRAM";
const Compute on_gpu{.device = "cuda:0"};

std::string environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

/// Making the largest takes longer than fitting it, so each is made once.
const Table& table_of(Index rows) {
  static std::map<Index, Table> tables;
  return tables.try_emplace(rows, rows, 1).first->second;
}

/// Rows in host memory, or a copy of them on the GPU.
class PlacedRows {
 public:
  PlacedRows(Index count, int device) {
    const Table& table = table_of(count);
    rows_ = table.rows(count);
    if (device == host) return;
    x_ = upload(table.x);
    y_ = upload(table.y);
    rows_ = rows_at(x_.get(), y_.get(), count, device);
  }

  [[nodiscard]] const Rows& get() const { return rows_; }

 private:
  std::shared_ptr<double> x_;
  std::shared_ptr<double> y_;
  Rows rows_;
};

/// The first call of each kernel loads it, which is no part of what is measured here.
void warm_up(const Rows& rows, const FitOptions& options) {
  const Index count = std::min<Index>(rows.x.rows, 10'000);
  fit({.x = rows.x.slice(0, count), .y = rows.y.slice(0, count)}, options);
}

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

/// The largest difference between two models' means at new rows, over the target's range.
double disagreement(const Model& model, const Model& other) {
  constexpr Index count = 1000;
  const Table table(count, 2);
  const std::vector<double> mean = model.predict(table.rows(count).x);
  const std::vector<double> other_mean = other.predict(table.rows(count).x);
  double largest = 0;
  for (Index i = 0; i < count; ++i) {
    const double difference = std::abs(mean[i] - other_mean[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  const auto [least, most] = std::ranges::minmax(table.y);
  return largest / (most - least);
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

std::string place(int device) { return device == host ? "host" : "device"; }

void add_primal(Index shrink) {
  for (const Index count : {1'000'000 / shrink, 10'000'000 / shrink}) {
    for (const RandomLayer layer : {RandomLayer{256, 0}, {256, -25}, {1024, 0}, {1024, -25}}) {
      for (const int device : {host, 0}) {
        add(fmt::format("primal/{}/{}", place(device), layer.name(count)), rounds,
            [=](auto& state) { primal(state, count, device, layer); });
      }
    }
  }
}

void add_streams(Index shrink) {
  const RandomLayer layer{256, 0};
  const Index held = 25'000'000 / shrink;  // 3.4 GB.
  for (const Index count : {1'000'000, 10'000'000, 100'000'000, 1'000'000'000}) {
    add("stream/" + layer.name(count / shrink), count < 1'000'000'000 ? rounds : 1,
        [=](auto& state) { stream(state, count / shrink, held, layer); });
  }
}

void add_gram_variants(Index count) {
  for (const RandomLayer layer : {RandomLayer{256, 0}, {512, 0}, {1024, 0}}) {
    add("primal_variants/device/" + layer.name(count), rounds,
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
      add(name, full == most ? 1 : rounds, [=](auto& state) { dual(state, count, layer); });
    }
  }
  const Index count = 20'000 / shrink;
  const RandomLayer narrower{200, -5};
  add("rbf/host/" + narrower.name(count), rounds,
      [=](auto& state) { rbf(state, count, narrower); });
}

void add_predict(Index count) {
  for (const RandomLayer layer : {RandomLayer{256, 0}, {1024, 0}}) {
    for (const int device : {host, 0}) {
      add(fmt::format("predict/{}/{}", place(device), layer.name(count)), rounds,
          [=](auto& state) { predict(state, count, device, layer); });
    }
  }
}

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
    add_primal(shrink);
    add_streams(shrink);
    add_gram_variants(10'000'000 / shrink);
    add_dual(shrink, gpu.memory);
    add_predict(1'000'000 / shrink);
    add_operations(detail::cuda_module().open(0, 2), gpu_rates(), 8192, shrink);
  });
}

}  // namespace
}  // namespace gprelm::bench

int main(int argc, char** argv) { return gprelm::bench::run_on_gpu(argc, argv); }
