#pragma once

#include <vector>

#include "backend/job.hpp"
#include "fit/blueprint.hpp"

namespace gprelm::detail {

/// Each input's fraction of the mean's variation, along paths between the kept rows. Unlike
/// gradients at the rows themselves, these see steps and categories.
std::vector<double> importance(Job& job, const Blueprint& blueprint, const Sample& kept,
                               const Posterior& posterior);

}  // namespace gprelm::detail
