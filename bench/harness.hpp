// What the benchmark programs share: timing beside rivals, and failures that reach the exit status.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::bench {

/// Wall-clock seconds.
double seconds_of(const std::function<void()>& work);

/// Does some work once, and returns the seconds that count.
using Timer = std::function<double()>;

/// A timer for all of `work`.
Timer timed(std::function<void()> work);

/// Something to measure a benchmark against.
struct Rival {
  std::string name;
  Timer seconds;
};

/// Times `work` and each rival in turn, round after round, so that a change in the machine's speed
/// meets them all. The counters are medians over the rounds: `seconds` for the work, and for each
/// rival NAME_s, its seconds, and over_NAME, the work's time over its own.
void race(benchmark::State& state, const Timer& work, const std::vector<Rival>& rivals);

/// Fails the program, but unlike an exception keeps the benchmark's figures.
void complain(const std::string& message);

/// Registers a benchmark that calls `race`. If it throws, the others still run.
void add(const std::string& name, int rounds, const std::function<void(benchmark::State&)>& body);

/// A program's `main`. It takes Google Benchmark's options and --shrink=K, for a quick trial:
/// `add_all` gets K, and divides every number of rows by it. Each benchmark then has one round.
/// The JSON file of --benchmark_out is whole after each benchmark, even if the program is stopped.
int run(int argc, char** argv, const std::function<void(Index shrink)>& add_all);

}  // namespace gprelm::bench
