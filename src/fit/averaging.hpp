// A training row is predicted by the one forest that has not seen it, and a new row by the mean of
// all the forests, which is closer. Intervals that rested on the training rows' errors alone would
// therefore be too wide.
#pragma once

#include "backend/job.hpp"
#include "features/network.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// For each output and each of the first few encoded training `rows`: by how much averaging the
/// forests is expected to lower a squared error there. It is empty if the network has no forests.
HostMatrix averaging_gains(Job& job, const Network& network, const Posterior& posterior,
                           ConstMatrix rows);

}  // namespace gprelm::detail
