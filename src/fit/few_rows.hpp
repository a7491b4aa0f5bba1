// An update of a few rows, in O(L^2) time each.
//
// The posterior takes the rows exactly, at the sigma that it has. Choosing sigma and calibrating
// take far longer, and a few rows hardly change either. So those wait until the model has grown
// stale, when the ordinary update does them. Spread over the rows between, that is O(L^2) too.
#pragma once

#include <optional>

#include "backend/job.hpp"
#include "model/model.hpp"

namespace gprelm::detail {

inline constexpr Index few_rows = 64;

/// Below this weight, a row that comes to the model counts as no observation.
double least_new_weight(const TrainingState& training);

/// `recent` are the model's, and the rows are in host memory. Gives nothing if an ordinary update
/// is due, or is the only kind that the model has.
std::optional<Model> add_few_rows(Job& job, const Model& model, RecentRows recent,
                                  const Rows& given, double forget);

}  // namespace gprelm::detail
