#pragma once

#include "model/request.hpp"

namespace gprelm::detail {

/// Predicts a single row on the calling thread, in memory from its stack. Returns false, having
/// done nothing, for any request that needs a job, or the message of an error or a warning.
bool predict_one_row(const Request& request, const View& x, const Compute& compute);

}  // namespace gprelm::detail
