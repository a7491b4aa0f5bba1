// The fourth stage of a fit: the posterior of all the rows, by the cheapest route that is accurate.
#pragma once

#include <functional>
#include <optional>

#include "fit/solve.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

/// The ways in which a caller can sum its rows. Each reads them all, and solves.
struct Routes {
  /// At a noise exponent of at least `lowest`, and in fast precision unless `rounding` is null.
  std::function<Solution(const Rounding* rounding, int lowest)> plain;
  std::function<Solution()> stable;
  std::function<Solution()> dual{};  ///< Empty where the N x N matrix cannot be formed.
  /// Whether an automatic sigma may try the plain route in float64 before the stable one.
  bool plain_may_search = true;
};

/// The one place that chooses among them. `left_out` are the rows that calibration will leave out,
/// if it follows.
Solution solve(Job& job, const Network& network, const Survey& survey, const FitOptions& options,
               const Problem& problem, const Sample& left_out, const Routes& routes);

/// The same for the rows of one source. For `exponent`, see `problem_of`.
Solution solve(Job& job, const Network& network, Source& source, const Survey& survey,
               const FitOptions& options, std::optional<int> exponent, const Sample& left_out = {});

/// The Gram factor of a source's rows by either route. The plain one needs a ridge.
GramFactor plain_factor(Job& job, const Network& network, Source& source, const Survey& survey,
                        double ridge, const Rounding* rounding);
GramFactor stable_factor(Job& job, const Network& network, Source& source, const Survey& survey);

}  // namespace gprelm::detail
