// Which pairs and triples of columns of categories deserve effects of their own.
#pragma once

#include <span>
#include <vector>

#include "backend/job.hpp"
#include "layers/effect_table.hpp"

namespace gprelm::detail {

/// The most useful first.
std::vector<EffectColumns> useful_combinations(Job& job, const EffectRows& rows,
                                               std::span<const Index> columns);

}  // namespace gprelm::detail
