#pragma once

#include <string>
#include <vector>

#include "fit/team/team.hpp"

namespace gprelm::mpi {

/// What a rank's files hold. It is empty for a rank without rows.
struct Columns {
  std::vector<std::string> header;  ///< Of its first file.
  Schema schema;                    ///< Without the columns that its rows say nothing about.
};

/// Every column and category that some rank has, in the order that one process would give them.
Schema pool(team::Team& team, Columns own);

/// Whether the names and categories are equal.
bool same(const Schema& a, const Schema& b);

}  // namespace gprelm::mpi
