#include "harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>
#include <optional>
#include <ostream>
#include <span>
#include <string_view>
#include <utility>

namespace gprelm::bench {
namespace {

constexpr Index most_shrink = 10'000;

/// Google Benchmark reports an error, but does not pass it on.
bool any_failed = false;

/// Whether the sizes were shrunk, in which case one round will do.
bool trial = false;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// K, if the argument is a valid --shrink=K.
std::optional<Index> parse_shrink(std::string_view argument) {
  constexpr std::string_view prefix = "--shrink=";
  if (!argument.starts_with(prefix)) return std::nullopt;
  Index shrink = 0;
  const char* end = argument.data() + argument.size();
  const bool whole = std::from_chars(argument.data() + prefix.size(), end, shrink).ptr == end;
  return whole && shrink >= 1 && shrink <= most_shrink ? std::optional(shrink) : std::nullopt;
}

/// Leaves a whole JSON document after every benchmark, so that a program which is stopped keeps
/// what it has measured. The next benchmark writes over the closing brackets.
class AlwaysWholeJson final : public benchmark::JSONReporter {
 public:
  bool ReportContext(const Context& context) override {
    const bool go_on = JSONReporter::ReportContext(context);
    close_for_now();
    return go_on;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    JSONReporter::ReportRuns(runs);
    close_for_now();
  }

 private:
  void close_for_now() {
    std::ostream& out = GetOutputStream();
    const std::streampos end = out.tellp();
    if (end < 0) return;  // A pipe cannot go back.
    Finalize();
    out.flush().seekp(end);
  }
};

/// Whether these arguments ask Google Benchmark for a file in JSON, its default format.
bool asks_for_json_file(std::span<char*> arguments) {
  bool file = false;
  bool json = true;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with("--benchmark_out=")) file = argument != "--benchmark_out=";
    if (argument.starts_with("--benchmark_out_format=")) json = argument.ends_with("=json");
  }
  return file && json;
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Timer timed(std::function<void()> work) {
  return [work = std::move(work)] { return seconds_of(work); };
}

void race(benchmark::State& state, const Timer& work, const std::vector<Rival>& rivals) {
  std::map<std::string, std::vector<double>> samples;
  while (state.KeepRunning()) {
    const double own = work();
    state.SetIterationTime(own);
    samples["seconds"].push_back(own);
    for (const Rival& rival : rivals) {
      const double theirs = rival.seconds();
      samples[rival.name + "_s"].push_back(theirs);
      samples["over_" + rival.name].push_back(own / theirs);
    }
  }
  for (const auto& [name, values] : samples) state.counters[name] = median(values);
}

void complain(const std::string& message) {
  any_failed = true;
  fmt::print(stderr, "FAILED: {}\n", message);
}

void add(const std::string& name, int rounds, const std::function<void(benchmark::State&)>& body) {
  const auto guarded = [body](benchmark::State& state) {
    try {
      body(state);
    } catch (const std::exception& error) {
      any_failed = true;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)
      ->Iterations(trial ? 1 : rounds)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

int run(int argc, char** argv, const std::function<void(Index shrink)>& add_all) {
  const bool json_file = asks_for_json_file({argv + 1, argv + argc});
  benchmark::Initialize(&argc, argv);
  std::optional<Index> shrink = 1;
  for (const char* argument : std::span(argv + 1, argv + argc)) {
    shrink = parse_shrink(argument);
    if (!shrink) {
      fmt::print(stderr, "{}: use Google Benchmark's options (--help) or --shrink=1 to {}\n",
                 argument, most_shrink);
      return 2;
    }
  }
  trial = *shrink > 1;
  add_all(*shrink);
  AlwaysWholeJson file_reporter;
  const bool matched =
      benchmark::RunSpecifiedBenchmarks(nullptr, json_file ? &file_reporter : nullptr) > 0;
  benchmark::Shutdown();
  return matched && !any_failed ? 0 : 1;
}

}  // namespace gprelm::bench
