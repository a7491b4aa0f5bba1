// Predictions, through the public API.

#include <array>
#include <cmath>
#include <numeric>

#include "cpu/suites.hpp"
#include "cpu/syrk_floor.hpp"
#include "harness.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

constexpr Index hidden = 256;
constexpr RandomLayer layer{hidden, -5};
constexpr Index training_rows = 2000;

/// A cGPRELM's mean as one would write it out, for a model's own weights.
class PlainLoop {
 public:
  [[nodiscard]] View weights() const { return View::col_major(nodes_.data(), inputs + 1, hidden); }

  /// The coefficients are arbitrary, which makes no difference to the time.
  [[nodiscard]] double mean(const double* x) const {
    std::array<double, hidden> h{};
    for (Index node = 0; node < hidden; ++node) {
      const double* w = &nodes_[node * (inputs + 1)];
      h[node] = 1 / (1 + std::exp(-std::inner_product(x, x + inputs, w, w[inputs])));
    }
    const double centre = std::reduce(h.begin(), h.end()) / hidden;
    double squares = 0;
    double sum = 0;
    for (Index node = 0; node < hidden; ++node) {
      squares += (h[node] - centre) * (h[node] - centre);
      sum += (h[node] - centre) * coefficients_[node];
    }
    return sum / std::sqrt(squares) + coefficients_[hidden];
  }

 private:
  std::vector<double> nodes_ = uniform((inputs + 1) * hidden, 8);
  std::vector<double> coefficients_ = uniform(hidden + 1, 9);
};

enum class Wanted { mean, deviation, gradient };

/// A call for each row, beside the plain loop. The times are for one row.
void one_row(benchmark::State& state, Wanted wanted) {
  const Table table(training_rows, 1);
  const PlainLoop loop;
  FitOptions options = layer.options(on_cpu);
  options.layer_weights = loop.weights();
  const Model model = fit(table.rows(training_rows), options);

  std::array<double, 1> mean{};
  std::array<double, 1> deviation{};
  std::array<double, inputs> gradient{};
  Outputs outputs{.mean = mean};
  if (wanted == Wanted::deviation) outputs.deviation = deviation;
  if (wanted == Wanted::gradient) outputs.gradient = gradient;
  const PredictOptions defaults;
  const auto each_row = [&](const auto& call) -> Timer {
    return [&, call] {
      const auto all = [&] {
        for (Index row = 0; row < training_rows; ++row) call(&table.x[row * inputs]);
      };
      return seconds_of(all) / training_rows;
    };
  };
  race(
      state, each_row([&](const double* x) {
        model.predict(View::row_major(x, 1, inputs), outputs, defaults);
      }),
      {{"plain_loop", each_row([&](const double* x) { benchmark::DoNotOptimize(loop.mean(x)); })}});
}

/// Means and intervals, beside the means alone, and a SYRK with the variance's flops.
void predict(benchmark::State& state, Index rows) {
  const Table table(std::max(rows, training_rows), 1);
  const Model model = fit(table.rows(training_rows), layer.options(on_cpu));
  const SyrkFloor floor(rows, hidden, threads);
  std::vector<double> mean(rows);
  std::vector<double> lower(rows);
  std::vector<double> upper(rows);
  const auto fill = [&](const Outputs& outputs) {
    return timed([&, outputs] { model.predict(table.rows(rows).x, outputs, {.compute = on_cpu}); });
  };
  race(state, fill({.mean = mean, .lower = lower, .upper = upper}),
       {{"mean_alone", fill({.mean = mean})},
        {"syrk", [&] { return floor.seconds(floor.best()); }}});
}

}  // namespace

void add_predictions(Index shrink) {
  const Index rows = 250'000 / shrink;
  add("predict/" + layer.name(rows), 5, [=](auto& state) { predict(state, rows); });
  add("one_row/mean", 15, [](auto& state) { one_row(state, Wanted::mean); });
  add("one_row/deviation", 15, [](auto& state) { one_row(state, Wanted::deviation); });
  add("one_row/gradient", 15, [](auto& state) { one_row(state, Wanted::gradient); });
}

}  // namespace gprelm::bench
