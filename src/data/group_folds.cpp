#include "data/group_folds.hpp"

#include <algorithm>
#include <map>

namespace gprelm::detail {

GroupFolds::GroupFolds(const Sample& sample, Index most, std::uint64_t seed) : seed_(seed) {
  std::map<std::uint64_t, double> sizes;
  for (Index row = 0; row < sample.size(); ++row)
    sizes[hash_of(sample.group(row))] += sample.counts[row];
  Index folds_left = std::min(most, std::ssize(sizes));
  Index groups_left = std::ssize(sizes);
  double rows_left = sample.total_count();  // For this fold and the later ones.
  double taken = 0;
  for (const auto& [hash, size] : sizes) {
    const bool full = taken + size / 2 > rows_left / static_cast<double>(folds_left);
    if (taken > 0 && folds_left > 1 && (full || groups_left < folds_left)) {
      starts_.push_back(hash);
      rows_left -= taken;
      taken = 0;
      --folds_left;
    }
    taken += size;
    --groups_left;
  }
}

Index GroupFolds::of(double group) const {
  return std::ranges::upper_bound(starts_, hash_of(group)) - starts_.begin();
}

std::uint64_t GroupFolds::hash_of(double group) const {
  return hash_combine(hash_combine(hash_combine(seed_, 1), group), 0);
}

}  // namespace gprelm::detail
