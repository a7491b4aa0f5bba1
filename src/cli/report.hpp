// What the commands say, for people or as one JSON object.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "gprelm/gprelm.hpp"

namespace gprelm::cli {

/// A few lines on a fit that took `seconds`.
std::string summary_text(const Model& model, double seconds);

std::string model_text(const Model& model);
std::string model_json(const Model& model, std::optional<double> seconds = {});

std::string scores_text(const Scores& scores);
std::string scores_json(const Scores& scores);

std::string devices_text(std::span<const Device> devices);
std::string devices_json(std::span<const Device> devices);

}  // namespace gprelm::cli
