// `gprelm bench`: timed fits of generated rows on each device.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "backend/floor.hpp"
#include "base/resources.hpp"
#include "cli/bench/generated_rows.hpp"
#include "cli/bench/results.hpp"
#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"

namespace gprelm::cli {
namespace {

/// The numbers of rows that suit a solver.
struct Sizes {
  Index warm_up;
  Index usual;  ///< A few seconds' work for a small CPU. A GPU is also given ten times as many.
};

Sizes sizes_for(const FitOptions& options) {
  const bool cubic = options.solver == Solver::dual || options.method == Method::rbf ||
                     options.method == Method::polynomial;
  return cubic ? Sizes{500, 2000} : Sizes{20'000, 1'000'000};
}

void check_sizes(const BenchArguments& arguments) {
  constexpr Index most_inputs = 10'000;
  constexpr Index most_rows = 1'000'000'000'000;
  if (arguments.inputs > most_inputs) {
    fail(Code::option, "--inputs {}: use 1 to {}", arguments.inputs, most_inputs);
  }
  for (const Index rows : arguments.rows) {
    if (rows > most_rows) fail(Code::option, "--rows {}: use 1 to 1e12", rows);
  }
}

/// The fits to time, with the CPU's first at each size so that the others can be compared with it.
std::vector<BenchResult> plan_fits(const BenchArguments& arguments, std::span<const Device> all) {
  std::vector<std::string> names;
  const std::string& asked = arguments.options.compute.device;
  if (asked == "auto") {
    for (const Device& device : all) {
      if (device.available) names.push_back(device.name);
    }
  } else {
    names.push_back(asked == "cuda" ? "cuda:0" : asked);
  }
  const Index usual = sizes_for(arguments.options).usual;
  const bool by_default = arguments.rows.empty();
  std::vector<BenchResult> fits;
  for (const Index rows : by_default ? std::vector{usual, 10 * usual} : arguments.rows) {
    for (const std::string& name : names) {
      if (by_default && rows > usual && name == "cpu") continue;
      fits.push_back({.device = name, .rows = rows});
    }
  }
  return fits;
}

GeneratedRows::Recipe recipe_for(const BenchArguments& arguments, const Device& cpu) {
  const Compute& compute = arguments.options.compute;
  // Larger chunks would not make a fit any faster.
  constexpr Index largest_chunk = Index{2} << 30;
  const Index memory = compute.memory == 0 ? cpu.memory : std::min(cpu.memory, compute.memory);
  const int processors = detail::usable_processors();
  return {.inputs = arguments.inputs,
          .classes = arguments.task == tables::Task::classification,
          .seed = arguments.options.seed,
          .most_bytes = std::min(memory / 4, largest_chunk),
          .threads = compute.threads == 0 ? processors : std::min(compute.threads, processors)};
}

/// Rows that no fit has seen, at which models are compared.
class NewRows {
 public:
  explicit NewRows(GeneratedRows::Recipe recipe)
      : source_(unseen(recipe), 1000), rows_(source_.next().value()) {
    const std::span targets(static_cast<const double*>(rows_.y.data), rows_.y.rows);
    const auto [least, most] = std::ranges::minmax(targets);
    range_ = most - least;
  }

  /// As shares of the targets' range. They are always computed on the CPU, so that a difference
  /// comes from the fits.
  [[nodiscard]] std::vector<double> means(const Model& model, int threads) const {
    std::vector<double> values(rows_.x.rows * model.info().outputs);
    model.predict(rows_.x, {.mean = values}, {.compute = {.device = "cpu", .threads = threads}});
    for (double& value : values) value /= range_;
    return values;
  }

 private:
  static GeneratedRows::Recipe unseen(GeneratedRows::Recipe recipe) {
    recipe.seed = ~recipe.seed;
    recipe.most_bytes = std::numeric_limits<Index>::max();
    return recipe;
  }

  GeneratedRows source_;
  Rows rows_;
  double range_ = 0;
};

double largest_difference(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

/// Times fits with one set of options, and remembers what each predicted.
class FitTimer {
 public:
  FitTimer(FitOptions options, const GeneratedRows::Recipe& recipe)
      : options_(std::move(options)), recipe_(recipe), new_rows_(recipe) {}

  Measurement measure(const std::string& device, Index rows) {
    // A device's first fit starts it and loads its kernels. It also shows bad options at once.
    const Index few = std::min(rows, sizes_for(options_).warm_up);
    means_of(device, few);

    if (!source_ || source_->rows() != rows) source_.emplace(recipe_, rows);
    Measurement measurement = timed_fit(device, *source_);
    measurement.floor_seconds =
        timing::gram_seconds(rows, measurement.info.hidden, compute_on(device));

    // The CPU might take hours over a size that was meant for a GPU.
    const Index compared = means_.contains({"cpu", rows}) ? rows : few;
    measurement.compared_rows = compared;
    measurement.difference_from_cpu =
        largest_difference(means_of(device, compared), means_of("cpu", compared));
    return measurement;
  }

 private:
  [[nodiscard]] Compute compute_on(const std::string& device) const {
    Compute compute = options_.compute;
    compute.device = device;
    return compute;
  }

  Measurement timed_fit(const std::string& device, GeneratedRows& source) {
    FitOptions options = options_;
    options.compute = compute_on(device);
    const double drawn_before = source.drawing_seconds();
    const auto start = std::chrono::steady_clock::now();
    const Model model = fit(source, options);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    means_[{device, source.rows()}] = new_rows_.means(model, options.compute.threads);
    return {.info = model.info(),
            .seconds = time.count() - (source.drawing_seconds() - drawn_before)};
  }

  /// Fits so many rows on the device, unless that has been done.
  const std::vector<double>& means_of(const std::string& device, Index rows) {
    if (!means_.contains({device, rows})) {
      GeneratedRows source(recipe_, rows);
      timed_fit(device, source);
    }
    return means_.at({device, rows});
  }

  FitOptions options_;
  GeneratedRows::Recipe recipe_;
  NewRows new_rows_;
  std::optional<GeneratedRows> source_;  ///< The devices take turns at the same rows.
  std::map<std::pair<std::string, Index>, std::vector<double>> means_;
};

std::vector<BenchResult> run_fits(const BenchArguments& arguments, std::span<const Device> all) {
  FitOptions options = arguments.options;
  std::optional<tables::RowsInMemory> layer;
  if (arguments.layer_file) {
    options.layer_weights =
        layer.emplace(tables::load_matrix(*arguments.layer_file, table_messages())).rows().x;
  }
  const GeneratedRows::Recipe recipe = recipe_for(arguments, all.front());
  if (recipe.classes) options.schema.targets = {{.categories = {"low", "high"}}};
  ProgressBar bar;
  options.progress = bar.callback();

  FitTimer timer(std::move(options), recipe);
  std::vector<BenchResult> results = plan_fits(arguments, all);
  for (BenchResult& result : results) {
    try {
      result.measurement = timer.measure(result.device, result.rows);
    } catch (const Error& error) {
      if (error.code() == Code::option) throw;
      result.error = error.what();
    }
  }
  return results;
}

}  // namespace

void run_bench(const BenchArguments& arguments) {
  check_sizes(arguments);
  BenchReport report{this_machine(), arguments.inputs, arguments.options.compute};
  report.results = run_fits(arguments, report.machine.devices);

  const Index failed = std::ranges::count_if(
      report.results, [](const BenchResult& result) { return !result.measurement; });
  if (failed == std::ssize(report.results)) fail(Code::device, "{}", report.results.front().error);
  for (const BenchResult& result : report.results) {
    if (!result.measurement) continue;
    for (const std::string& warning : result.measurement->info.warnings) {
      warn(fmt::format("{} on {}: {}", count_of(result.rows, "row"), result.device, warning));
    }
  }
  print(arguments.json ? bench_json(report) : bench_text(report));
  if (failed > 0) fail(Code::device, "{} of {} fits failed", failed, report.results.size());
}

}  // namespace gprelm::cli
