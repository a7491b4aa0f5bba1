// Where an exact process has its nodes, in the first fit and as more rows come.
//
// While a model has kept all its rows, the nodes are on those, and the rows are summed again
// whenever they change. Past that, sums must add up across updates and merges. So all the models
// that descend from one fit then take the same *standing nodes*, which depend on that fit alone.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/job.hpp"
#include "data/sample.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {

/// The first fit's group, for a network that has its inputs and its other groups. It completes the
/// prior. `whole` says whether `rows` are all that there are.
std::shared_ptr<const NodeGroup> first_process_nodes(Job& job, const Network& network,
                                                     KernelGroup::Prior prior, const Sample& rows,
                                                     bool whole);

/// The network with its process's nodes on these rows, or on as many as there is room for.
Network with_nodes_on(Job& job, const Network& network, const Sample& rows, std::uint64_t seed);

Network with_standing_nodes(const Network& network);

}  // namespace gprelm::detail
