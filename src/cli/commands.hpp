// The commands, each with its parsed arguments. A failure throws `Error`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/data/load.hpp"
#include "gprelm/options.hpp"

namespace gprelm::cli {

struct FitArguments {
  std::vector<std::string> data{};
  std::string output{};
  std::optional<std::string> layer_file{};
  DataOptions reading{};
  FitOptions options{};
  bool json = false;
};

/// For `predict` and `score`.
struct PredictArguments {
  std::string model{};
  std::string data{};
  std::string output = "-";
  DataOptions reading{};
  PredictOptions options{};
  bool json = false;
};

enum class Problem { sinc, friedman };

struct GenerateArguments {
  Problem problem = Problem::sinc;
  Index rows = 0;
  std::optional<Index> inputs{};
  std::uint64_t seed = 0;
  std::string output{};
};

void run_fit(const FitArguments& arguments);
void run_predict(const PredictArguments& arguments);
void run_score(const PredictArguments& arguments);
void run_generate(const GenerateArguments& arguments);

}  // namespace gprelm::cli
