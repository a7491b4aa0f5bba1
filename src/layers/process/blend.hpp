// An exact process against, or beside, a layer of other nodes, which is its *rival*.
#pragma once

#include <optional>

#include "features/network.hpp"
#include "layers/process/search.hpp"

namespace gprelm::detail {

struct Rival {
  const Network& network;
  Sample rows;                ///< The contest's, as the caller gave them.
  double noise = 0;           ///< For a row of average weight.
  bool has_held_out = false;  ///< Whether the table has enough rows to hold some out.
  /// Its mean squared error on held-out rows, after a fit to more rows than the contest has.
  std::optional<double> squared_error{};
  double row_ratio = 1;  ///< Of those rows to the contest's.
};

/// A prior that is the sum of the rival's and `gain` squared times the process's.
struct Blend {
  double share = 0;  ///< The process's. At 0 and at 1 the other two fields do not apply.
  double gain = 1;
  double noise = 0;
};

/// The blend with the least leave-one-out error on the first `judges` of the rows, which shaped
/// none of the rival's nodes. `rows` are the rival's, encoded for the process.
Blend choose_blend(Job& job, const Sample& rows, Index judges, const FoundProcess& process,
                   const Rival& rival);

}  // namespace gprelm::detail
