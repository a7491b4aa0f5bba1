#pragma once

#include <vector>

#include "model/data.hpp"

namespace gprelm::detail {

/// Each input's share in the mean's variation, by integrated gradients between calibration rows.
/// Unlike gradients at the rows themselves, these see steps and categories.
std::vector<double> importance(Job& job, const ModelData& model, const Posterior& posterior);

}  // namespace gprelm::detail
