#include "features/node_kinds.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "features/box_group.hpp"
#include "features/kernel_group.hpp"
#include "features/local_group.hpp"
#include "features/ridge_group.hpp"
#include "features/tree_group.hpp"

namespace gprelm::detail {
namespace {

struct KnownKind {
  std::string_view name;
  std::shared_ptr<const NodeGroup> (*restore)(StoredGroup stored, Index inputs);
};

constexpr std::array node_kinds{KnownKind{RidgeGroup::kind, RidgeGroup::restore},
                                KnownKind{BoxGroup::kind, BoxGroup::restore},
                                KnownKind{LocalGroup::kind, LocalGroup::restore},
                                KnownKind{TreeGroup::kind, TreeGroup::restore},
                                KnownKind{KernelGroup::kind, KernelGroup::restore}};

}  // namespace

bool is_node_kind(std::string_view kind) {
  return std::ranges::count(node_kinds, kind, &KnownKind::name) > 0;
}

std::shared_ptr<const NodeGroup> restore_group(StoredGroup stored, Index inputs) {
  require_consistent(is_node_kind(stored.kind), "kind of node");
  const auto restore = std::ranges::find(node_kinds, stored.kind, &KnownKind::name)->restore;
  return restore(std::move(stored), inputs);
}

}  // namespace gprelm::detail
