#pragma once

#include <cstdint>
#include <vector>

#include "data/sample.hpp"

namespace gprelm::detail {

/// Divides groups into folds of about equally many rows, judging by a sample. A group that the
/// sample lacks has its fold too.
class GroupFolds {
 public:
  /// There are `most` folds, or one for each of the sample's groups if those are fewer.
  GroupFolds(const Sample& sample, Index most, std::uint64_t seed);

  [[nodiscard]] Index count() const { return std::ssize(starts_) + 1; }
  [[nodiscard]] Index of(double group) const;

 private:
  [[nodiscard]] std::uint64_t hash_of(double group) const;

  std::uint64_t seed_;
  std::vector<std::uint64_t> starts_;  ///< The least hash in each fold but the first.
};

}  // namespace gprelm::detail
