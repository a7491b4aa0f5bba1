// A prediction on the CPU needs no job: it can read the model where it lies, and write straight to
// the caller's arrays. With its working memory from `cpu::Scratch`, it then allocates nothing.
#pragma once

#include <optional>

#include "model/request.hpp"

namespace gprelm::detail {

/// Returns the number of novel rows, if novelty was asked for, or else 0. Returns nothing, having
/// done nothing, for a request that needs a job, or the message of an error or a job's warning.
std::optional<Index> predict_in_place(const Request& request, const View& x,
                                      const Compute& compute);

}  // namespace gprelm::detail
