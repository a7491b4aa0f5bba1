// Fits and predictions on the first GPU.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <stdexcept>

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

void primal(benchmark::State& state, Index count, int device, const RandomLayer& layer) {
  const PlacedRows rows(count, device);
  const FitOptions options = layer.options(on_gpu);
  warm_up(rows.get(), options);
  std::string route;
  race(
      state, [&] { route = fit(rows.get(), options).info().route; },
      gram_floors(count, layer.hidden));
  state.SetLabel(route + " route");
}

/// A fit, beside the same with each way of forming the Gram matrix forced.
void gram_variants(benchmark::State& state, Index count, const RandomLayer& layer) {
  const PlacedRows rows(count, 0);
  const FitOptions options = layer.options(on_gpu);
  warm_up(rows.get(), options);
  const auto work = [&] { fit(rows.get(), options); };
  const std::string usual = environment(gram_variable, "auto");
  const auto forced = [&](const char* variant) {
    return Rival{fmt::format("fit_by_{}", variant), [&, variant] {
                   setenv(gram_variable, variant, 1);
                   const double elapsed = seconds_of(work);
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
  race(state, [&] { by_dual = fit(rows, options); }, {cholesky_floor(count)});
  const double difference = disagreement(*by_dual, by_primal);
  state.counters["disagreement"] = difference;
  if (!(difference <= 1e-6)) {
    throw std::runtime_error(fmt::format(
        "the dual and primal means differ by {:.1e} of the target's range", difference));
  }
}

/// The mean and its deviation, beside the mean alone.
void predict(benchmark::State& state, Index count, int device, const RandomLayer& layer) {
  const PlacedRows rows(count, device);
  const Model model = fit(rows.get(), layer.options(on_gpu));
  std::vector<double> mean(count);
  std::vector<double> deviation(count);
  const auto fill = [&](const Outputs& outputs) {
    model.predict(rows.get().x, outputs, {.compute = on_gpu});
  };
  const auto with_variance = [&] { fill({.mean = mean, .deviation = deviation}); };
  with_variance();
  race(state, with_variance,
       {{"mean_alone", [&] { return seconds_of([&] { fill({.mean = mean}); }); }}});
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

void add_gram_variants(Index count) {
  for (const RandomLayer layer : {RandomLayer{256, 0}, {512, 0}, {1024, 0}}) {
    add("primal_variants/device/" + layer.name(count), rounds,
        [=](auto& state) { gram_variants(state, count, layer); });
  }
}

void add_dual(Index shrink, Index free_bytes) {
  const RandomLayer layer{256, 0};
  // From 46,341 rows on, the matrix has more elements than an int can count.
  for (const Index count : {20'000 / shrink, 46'341 / shrink, 60'000 / shrink}) {
    const std::string name = "dual/host/" + layer.name(count);
    // Eight bytes an element, and one to spare for the workspaces.
    if (const Index bytes = 9 * count * count; bytes > free_bytes) {
      fmt::print(stderr, "SKIPPED {}: it needs {} bytes, and {} are free\n", name, bytes,
                 free_bytes);
    } else {
      add(name, 2, [=](auto& state) { dual(state, count, layer); });
    }
  }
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
    add_gram_variants(10'000'000 / shrink);
    add_dual(shrink, gpu.memory);
    add_predict(1'000'000 / shrink);
  });
}

}  // namespace
}  // namespace gprelm::bench

int main(int argc, char** argv) { return gprelm::bench::run_on_gpu(argc, argv); }
