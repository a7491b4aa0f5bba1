// What leave-one-out residuals are made of.
#pragma once

#include <span>
#include <vector>

#include "features/pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// Of training rows. A fit without a row would have left its residual divided by its divisor.
struct Residuals {
  HostMatrix values;  ///< M x N, in scaled units.
  std::vector<double> leverage;
  /// 1 - weight * leverage, which rounding hides below `least_divisor`.
  std::vector<double> divisors;
  /// Empty, or `Block::missed` over the noise. A prediction adds it to the leverage.
  std::vector<double> missed_leverage{};
};

inline constexpr double least_divisor = 1e-12;

/// A row may stand for several copies, as many as `counts` says, with their summed weight. For
/// `most_copies`, see `Sample`.
Residuals residuals_of(Job& job, const Network& network, const Posterior& posterior,
                       const Rows& rows, std::span<const double> counts = {},
                       double most_copies = 1);

/// With fewer rows than nodes and a tiny sigma, the fit passes through its rows, and their
/// residuals and divisors are lost in rounding. This recomputes those of the first rows of `all`,
/// the whole training set in host memory, from the dual form, which subtracts nothing. Returns the
/// misfit.
std::vector<double> refine_residuals(Job& job, const Network& network, double noise,
                                     const Rows& all, Residuals& residuals);

}  // namespace gprelm::detail
