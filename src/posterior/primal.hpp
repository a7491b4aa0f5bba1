// The primal solver: O(N L^2) time and O(L^2) memory.
#pragma once

#include <string_view>
#include <vector>

#include "pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The plain route: the Gram matrix of [Phi Y], summed by SYRK in one pass.
class PlainSystem {
 public:
  PlainSystem(Job& job, const Network& network, Source& source, Index rows,
              std::string_view stage = {});

  /// By Cholesky. See `lowest_plain_level` for how small the noise may be.
  [[nodiscard]] Posterior solve(double noise) const;

 private:
  Backend& backend_;
  Index width_;
  Array gram_;
  std::vector<double> target_squares_;
};

/// The stable route: a triangular factor of Phi, as accurate as Householder QR would give. It
/// whitens the features by a sample's factor before SYRK, which costs about 2.3 times as much.
class StableSystem {
 public:
  /// `sample` is a few times L rows, with weights that add up to about those of all the rows.
  StableSystem(Job& job, const Network& network, Source& source, Index rows, const Rows& sample,
               double ridge);

  /// By QR of [R c; sigma I 0].
  [[nodiscard]] Posterior solve(double noise) const;

 private:
  Backend& backend_;
  Array factor_;     ///< Lower triangular, with factor * factor' = Phi' Phi.
  Array projected_;  ///< factor^-1 Phi' Y.
  std::vector<double> target_squares_;
};

}  // namespace gprelm::detail
