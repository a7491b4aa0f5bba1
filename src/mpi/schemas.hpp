#pragma once

#include "team/team.hpp"

namespace gprelm::mpi {

/// The columns and categories of all the ranks' files, as if one process had read them. `own` is
/// empty for a rank without rows, and so is the result if none has any.
Schema pool(team::Team& team, Schema own);

/// Whether the names and categories are equal.
bool same(const Schema& a, const Schema& b);

}  // namespace gprelm::mpi
