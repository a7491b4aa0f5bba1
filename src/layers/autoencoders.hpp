// The layers of `multilayer`: ELM autoencoders, as in Kasun et al. (2013).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/job.hpp"

namespace gprelm::detail {

/// One layer of each size, as `RidgeGroup::nodes`, learned from the encoded rows in the columns of
/// `x`.
std::vector<HostMatrix> autoencoders(Job& job, const HostMatrix& x, std::span<const Index> sizes,
                                     std::uint64_t seed);

}  // namespace gprelm::detail
