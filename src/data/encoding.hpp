// From a schema's columns to the numbers that the network sees.
#pragma once

#include <vector>

#include "backend/elements.hpp"
#include "base/limits.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// One term for each number and each category. The grown layer squashes its numbers, and also gets
/// an indicator for each of those that had missing values. Squashing flattens a long tail, so a
/// column whose entry in `tail_scales` is above 0 comes a second time, only divided by that. A
/// column with more categories than `most_indicators` gets no term.
std::vector<Term> input_terms(const Schema& schema, Layer layer,
                              const std::vector<double>& tail_scales,
                              Index most_indicators = most_inputs);

/// The scaled targets, or the classes one-hot.
std::vector<Term> target_terms(const Schema& schema);

/// For a table that is encoded already.
std::vector<Term> identity_terms(Index count);
/// The same, but NaN stays.
std::vector<Term> copying_terms(Index count);

/// Where categories have effects, a column gets an indicator for at most this many of them.
inline constexpr Index most_indicators_beside_effects = 32;

}  // namespace gprelm::detail
