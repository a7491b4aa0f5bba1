// Weights are precisions, so a row that weighs next to nothing claims a vast noise. As a rule it
// has none, and would persuade the fit that every other row is nearly exact.
#pragma once

#include "data/survey.hpp"

namespace gprelm::detail {

/// Relative to the heaviest row. No automatic sigma lets so light a row move the fit.
inline constexpr double negligible_weight = 1e-10;

/// The weight below which the rows of a survey count as no observations.
double least_weight_in(const Survey& survey);

/// Tells of so many `PreparedRows::negligible_rows`, if there are any.
void warn_of_negligible_rows(Job& job, Index rows, double least_weight);

/// Warns if a few rows have nearly all the weight. That is right only for true precisions, which a
/// few rows cannot confirm.
void warn_of_uneven_weights(Job& job, const Moments& weights);

}  // namespace gprelm::detail
