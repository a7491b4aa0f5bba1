// The kinds of node that this release knows.
#pragma once

#include <memory>
#include <string_view>

#include "features/node_group.hpp"

namespace gprelm::detail {

bool is_node_kind(std::string_view kind);

/// The group that was stored, in a layer of so many inputs. Throws if it could not have been.
std::shared_ptr<const NodeGroup> restore_group(StoredGroup stored, Index inputs);

}  // namespace gprelm::detail
