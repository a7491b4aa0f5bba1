#pragma once

#include "data/survey.hpp"

namespace gprelm::detail {

/// The work of so many whole fits, closely enough to choose a device by.
Workload rough_workload(const Survey& survey, const FitOptions& options, Index fits = 1);

}  // namespace gprelm::detail
