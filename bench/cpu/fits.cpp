// Whole fits, through the public API.

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <stdexcept>

#include "cpu/floors.hpp"
#include "cpu/suites.hpp"
#include "cpu/syrk_floor.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

/// Beside the fastest bare SYRK of the same shape, and the fastest that is a single call.
void primal(benchmark::State& state, Index rows, const RandomLayer& layer, Precision precision) {
  const Table table(rows, 1);
  const SyrkFloor floor(rows, static_cast<int>(layer.hidden), threads);
  FitOptions options = layer.options(on_cpu);
  options.precision = precision;
  Info info;
  race(state, timed([&] { info = fit(table.rows(rows), options).info(); }),
       {{"syrk", [&] { return floor.seconds(floor.best()); }},
        {"whole_syrk", [&] { return floor.seconds(floor.best_whole()); }}});
  const std::string way = info.bits > 0 ? fmt::format("{} bits", info.bits) : info.route + " route";
  state.SetLabel(fmt::format("{}; syrk: {}", way, floor.best().name()));
}

/// The default fit with a fixed number of nodes, beside the same on a tenth of the rows.
void grown(benchmark::State& state, Index rows, Index hidden) {
  const Table table(rows, 1);
  const auto fit_first = [&](Index count) {
    return timed([&, count] { fit(table.rows(count), {.hidden = hidden, .compute = on_cpu}); });
  };
  race(state, fit_first(rows), {{"tenth", fit_first(rows / 10)}});
}

/// The most bytes that have been resident since the last call.
double take_peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  std::ofstream reset("/proc/self/clear_refs");
  if (!(status >> kibibytes) || !(reset << "5" << std::flush)) {
    throw std::runtime_error("/proc/self does not give the peak of resident memory");
  }
  return 1024 * kibibytes;
}

/// Beside a bare potrf. `matrices` is the whole process's peak of resident bytes over 8 N^2.
void dual(benchmark::State& state, Index rows, const FitOptions& options) {
  const Table table(rows, 1);
  double peak = 0;
  const auto work = [&] {
    take_peak_bytes();
    const double elapsed = seconds_of([&] { fit(table.rows(rows), options); });
    peak = std::max(peak, take_peak_bytes());
    return elapsed;
  };
  race(state, work, {cholesky_floor(rows, threads)});
  state.counters["matrices"] = peak / static_cast<double>(8 * rows * rows);
}

/// Beside the fastest bare SYRK. `mebibytes` is what the fit adds to the process's resident peak.
void centres(benchmark::State& state, Index rows, const FitOptions& options) {
  const Table table(rows, 1);
  const SyrkFloor floor(rows, static_cast<int>(options.centres.value()), threads);
  double peak = 0;
  const auto work = [&] {
    take_peak_bytes();
    const double before = take_peak_bytes();
    const double elapsed = seconds_of([&] { fit(table.rows(rows), options); });
    peak = std::max(peak, take_peak_bytes() - before);
    return elapsed;
  };
  race(state, work, {{"syrk", [&] { return floor.seconds(floor.best()); }}});
  state.counters["mebibytes"] = peak * 0x1p-20;
}

/// The 2023 paper's grid in one call. The rivals take its points one at a time: "fits" only fits
/// each fold, and "validations" does all that the one call does.
void grid(benchmark::State& state, Index rows, Index hidden_step) {
  const Table table(rows, 1);
  ValidationOptions whole{.fit = {.layer = Layer::random, .compute = on_cpu}, .folds = 2};
  std::vector<ValidationOptions> points;
  for (int power = -25; power <= 20; power += 5) whole.sigma.push_back(std::ldexp(1.0, power));
  for (Index hidden = 10; hidden <= 200; hidden += hidden_step) {
    whole.hidden.push_back(hidden);
    for (const double sigma : whole.sigma) {
      ValidationOptions& point = points.emplace_back(whole.fit, whole.folds);
      point.fit.hidden = hidden;
      point.fit.sigma = sigma;
    }
  }
  const auto fits = [&] {
    const Rows all = table.rows(rows);
    for (const ValidationOptions& point : points) {
      for (const Index first : {Index{0}, rows / 2}) {
        fit({all.x.slice(first, rows / 2), all.y.slice(first, rows / 2)}, point.fit);
      }
    }
  };
  const auto validations = [&] {
    for (const ValidationOptions& point : points) cross_validate(table.rows(rows), point);
  };
  race(state, timed([&] { cross_validate(table.rows(rows), whole); }),
       {{"fits", timed(fits)}, {"validations", timed(validations)}});
}

}  // namespace

void add_fits(Index shrink) {
  const Index many = 1'000'000 / shrink;
  for (const RandomLayer layer : {RandomLayer{256, -5}, {256, -25}, {1024, -5}}) {
    add("primal/" + layer.name(many), layer.hidden == 256 ? 5 : 3,
        [=](auto& state) { primal(state, many, layer, Precision::float64); });
  }
  for (const RandomLayer layer : {RandomLayer{256, -2}, {1024, -2}}) {
    add("fast/" + layer.name(many), layer.hidden == 256 ? 5 : 3,
        [=](auto& state) { primal(state, many, layer, Precision::fast); });
  }
  add(fmt::format("grown/rows:{}/hidden:256", many), 3,
      [=](auto& state) { grown(state, many, 256); });

  const Index few = 10'000 / shrink;
  const RandomLayer layer{200, -5};
  FitOptions by_dual = layer.options(on_cpu);
  by_dual.solver = Solver::dual;
  add("dual/" + layer.name(few), 3, [=](auto& state) { dual(state, few, by_dual); });
  add("rbf/" + layer.name(few), 3,
      [=](auto& state) { dual(state, few, layer.rbf_options(on_cpu)); });

  FitOptions given = layer.rbf_options(on_cpu);
  given.centres = std::max<Index>(2048 / shrink, 16);
  const FitOptions chosen{.method = Method::rbf, .compute = on_cpu, .centres = given.centres};
  const std::string shape = fmt::format("centres/rows:{}/centres:{}", many, *given.centres);
  add(shape + "/given", 1, [=](auto& state) { centres(state, many, given); });
  add(shape + "/chosen", 1, [=](auto& state) { centres(state, many, chosen); });

  const Index rows = std::max<Index>(1000 / shrink, 20);
  add(fmt::format("grid/rows:{}", rows), 3, [=](auto& state) { grid(state, rows, 10 * shrink); });
}

}  // namespace gprelm::bench
