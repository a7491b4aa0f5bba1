// One fit by several processes, each with rows of its own. This header is not installed: it serves
// gprelm-mpi, which is built with the library.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "gprelm/gprelm.hpp"

namespace gprelm::team {

/// How the processes talk. Messages between two of them keep their order.
class GPRELM_CXX_API Team {
 public:
  virtual ~Team() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The one GPU that the device "auto" may take in this process. Unset, it may take any.
  [[nodiscard]] virtual std::optional<int> gpu() const = 0;
  virtual void send(int to, std::string_view bytes) = 0;
  virtual std::string receive(int from) = 0;
};

/// Sums up a binary tree, in a fixed order. add(bytes) takes in a higher rank's part, and pack()
/// gives this rank's with all that it took in. Rank 0 is left with the whole.
template <class Add, class Pack>
void reduce(Team& team, const Add& add, const Pack& pack) {
  for (int step = 1; step < team.size(); step *= 2) {
    if (team.rank() % (2 * step) != 0) return team.send(team.rank() - step, pack());
    if (team.rank() + step < team.size()) add(team.receive(team.rank() + step));
  }
}

/// Rank 0's bytes, down the same tree.
inline std::string broadcast(Team& team, std::string bytes) {
  int step = 1;
  while (step < team.size() && team.rank() % (2 * step) == 0) step *= 2;
  if (team.rank() != 0) bytes = team.receive(team.rank() - step);
  for (step /= 2; step > 0; step /= 2) {
    if (team.rank() + step < team.size()) team.send(team.rank() + step, bytes);
  }
  return bytes;
}

/// What `fit` would make of all the ranks' rows, on rank 0. Every rank calls it with the same
/// options, but for `compute` and `progress`, and a schema that names every column. A source may be
/// empty. If it throws on one rank, the others may wait for ever: the caller must end them.
GPRELM_CXX_API std::optional<Model> fit(Team& team, Source& source, const FitOptions& options);

}  // namespace gprelm::team
