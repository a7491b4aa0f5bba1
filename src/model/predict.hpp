#pragma once

#include <span>
#include <string>
#include <vector>

#include "gprelm/model.hpp"

namespace gprelm::detail {

/// The C API gives labels and flags as doubles. It could not convert them in a GPU's memory, so the
/// back end writes that form too.
struct AllOutputs : Outputs {
  std::span<double> real_label{};
  std::span<double> real_novel{};
};

/// As `Model::predict`.
std::vector<std::string> predict_all(const Model& model, const View& x, const AllOutputs& outputs,
                                     const PredictOptions& options);

}  // namespace gprelm::detail
