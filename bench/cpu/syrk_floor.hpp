// The least time in which the shared OpenBLAS forms a Gram matrix.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::bench {

/// Times bare dsyrk calls that add up to H'H, for an H of `rows` x `cols`. It holds up to 2 GiB of
/// H; for more it scales the time, which is in proportion to the rows.
class SyrkFloor {
 public:
  struct Plan {
    bool row_major;
    bool lower;
    /// Rows in a call, or 0 for one call on all of H. Each thread takes the same chunk every time,
    /// so it stays in the cache, as a chunk that was just computed would.
    Index chunk;
    /// Whether threads of ours share the rows, in place of OpenBLAS's sharing each call.
    bool own_threads;

    [[nodiscard]] std::string name() const;
  };

  SyrkFloor(Index rows, int cols, int threads);

  /// The fastest way to make one call on all of H.
  [[nodiscard]] const Plan& best_whole() const { return best_whole_; }
  /// The fastest way of all.
  [[nodiscard]] const Plan& best() const { return best_; }

  [[nodiscard]] double seconds(const Plan& plan) const;

 private:
  [[nodiscard]] double seconds(const Plan& plan, Index rows) const;
  [[nodiscard]] Plan fastest(std::span<const Plan> plans) const;
  void accumulate(const Plan& plan, Index first, Index count) const;

  Index rows_;
  Index held_;
  int cols_;
  int threads_;
  std::vector<double> h_;
  Plan best_whole_{};
  Plan best_{};
};

}  // namespace gprelm::bench
