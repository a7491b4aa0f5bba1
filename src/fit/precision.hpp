// When a fit takes fast precision, and with how many bits.
#pragma once

#include <functional>
#include <optional>

#include "fit/solve.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

/// Whether the options ask for fast precision, or leave it open where it is the default.
bool prefers_fast(const FitOptions& options);

/// `sample` stands for the problem's rows.
RoundingBound bound_of(const Problem& problem, const Network& network, const Sample& sample);

/// The spans of the rows that `sample` stands for.
Rounding measure_rounding(Job& job, const Network& network, const Sample& sample);

/// What rows of this trace count for in `GramFactor::plain_trace`, if they may be solved down to
/// the noise exponent `lowest`.
double plain_trace(const GramFactor& gram_factor, double trace, int lowest);

/// Whether rounding did a solution no harm. That depends on the leverages of the `kept` rows, if
/// there are any. So they may be left out in turn, and the solution then keeps their residuals.
bool rounding_is_harmless(Job& job, const Network& network, const RoundingBound& bound,
                          const Sample& kept, Solution& solution);

/// Sums all the rows with this rounding, and solves at a noise exponent of at least `lowest`.
using FastAttempt = std::function<Solution(const Rounding& rounding, int lowest)>;

/// Makes attempts with more and more bits until rounding is harmless. Mostly one is enough. It
/// returns nothing where the fit should take float64.
std::optional<Solution> solve_fast(Job& job, const Network& network, const Survey& survey,
                                   const FitOptions& options, const Problem& problem,
                                   const Sample& kept, const FastAttempt& attempt);

/// For a fit that was asked for fast precision.
void warn_of_pseudo_inverse(Job& job);
void warn_of_centres(Job& job);
/// Warns that the rounding of a solution's rows is not harmless.
void warn_of_rounding(Job& job, const Solution& solution);

}  // namespace gprelm::detail
