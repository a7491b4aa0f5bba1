// The choice of sigma by held-out groups. The marginal likelihood takes rows as independent, so it
// mistakes whatever a group's rows share for signal.
#pragma once

#include <span>

#include "data/sample.hpp"
#include "features/network.hpp"

namespace gprelm::detail {

struct CrossFit {
  double noise = 0;    ///< At which the held-out rows' weighted squared error is least.
  HostMatrix outputs;  ///< At each row that was held out, of the fit without it.
};

/// Fits encoded rows without each of `count` folds in turn. `folds` has each row's, and a row whose
/// fold is `count` or more is never held out. No fold may be empty, or have all the rows.
CrossFit cross_fit(Job& job, const Network& network, const Sample& rows,
                   std::span<const Index> folds, Index count);

}  // namespace gprelm::detail
