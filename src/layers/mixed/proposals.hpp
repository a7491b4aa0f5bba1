// The box and local nodes that a layer might take.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "features/node_group.hpp"
#include "layers/mixed/box_search.hpp"

namespace gprelm::detail {

/// Makes a group of nodes whose prior has this deviation.
using GroupMaker = std::function<std::shared_ptr<const NodeGroup>(double gain)>;

/// The `count` boxes that mattered most. At a gain of 1 their prior has a variance of about 1.
GroupMaker box_nodes(const FoundBoxes& found, const Bins& bins, Index count);

/// The box that holds every row.
GroupMaker constant_node();

/// Centred on `count` of the rows, the more likely the larger their squared `errors`. Distance is
/// measured between the inputs' ranks, each stretched by its part of the `gains`, which are not all
/// 0.
GroupMaker local_nodes(int threads, const Sample& rows, const std::vector<double>& gains,
                       std::vector<double> errors, Index count, std::uint64_t seed);

}  // namespace gprelm::detail
