// What the commands say, for people or as one JSON object.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/bench/results.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::cli {

/// On a fit that took `seconds`.
std::string summary_text(const Model& model, double seconds);
std::string summary_json(const Model& model, double seconds);

/// The numerical rank, or why it is not known.
struct Rank {
  std::optional<Index> value{};
  std::string reason{};
};

std::string model_text(const Model& model, const Rank& rank);
std::string model_json(const Model& model, const Rank& rank);

std::string validation_text(const Validation& validation);
std::string validation_json(const Validation& validation);

std::string scores_text(const Scores& scores);
std::string scores_json(const Scores& scores);

std::string devices_text(std::span<const Device> devices);
std::string devices_json(std::span<const Device> devices);

std::string bench_text(const BenchReport& report);
std::string bench_json(const BenchReport& report);

}  // namespace gprelm::cli
