// All that the prior covariance of some rows follows from, gathered block by block on a back end.
#pragma once

#include "features/feature_map.hpp"
#include "features/kernel_group.hpp"

namespace gprelm::detail {

class WholeRows {
 public:
  /// The network must outlive it.
  WholeRows(Backend& backend, const Network& network, Index rows);
  /// How many values it holds for each row.
  [[nodiscard]] static double height(const Network& network);

  /// Several lanes may call it at once.
  void add(const Block& block) const;

  [[nodiscard]] const Array& features() const { return features_; }

  /// The prior covariance of each of these rows with each of a block's. There must be a kernel
  /// group.
  void prior_covariance(const Block& block, Matrix out) const;
  /// The lower triangle of the matrix whose diagonal is `Block::missed`. Empty if that is.
  [[nodiscard]] Array missed_covariance(Backend& backend) const;

 private:
  const KernelGroup* group_;
  Array features_;
  Array points_;
  Array squares_;
};

}  // namespace gprelm::detail
