#include "harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>
#include <optional>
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
  const bool matched = benchmark::RunSpecifiedBenchmarks() > 0;
  benchmark::Shutdown();
  return matched && !any_failed ? 0 : 1;
}

}  // namespace gprelm::bench
