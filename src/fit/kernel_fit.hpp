// A fit of `rbf` or `polynomial`, from the survey, whose sample has all the rows.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fit/solve.hpp"

#include "posterior/kernel_system.hpp"

namespace gprelm::detail {

class KernelFit {
 public:
  KernelFit(Job& job, const Network& network, const Survey& survey, Method method);

  /// A polynomial is divided by its largest value on the training rows, so that it cannot overflow.
  /// The noise is divided alike, which leaves the mean as it was.
  struct Setting {
    Kernel kernel;
    double kernel_scale = 1;  ///< The square root of that divisor.
    double noise = 0;
  };

  /// What `options` leave unset is chosen by marginal likelihood.
  [[nodiscard]] Setting choose(const FitOptions& options) const;
  [[nodiscard]] static double noise_of(double sigma, double kernel_scale);

  [[nodiscard]] const std::shared_ptr<const KernelBasis>& basis() const { return basis_; }
  /// Of the last `count` rows, which are a random sample.
  [[nodiscard]] KernelSystem system(Index count, bool often) const;
  /// Of W^1/2 K W^1/2.
  [[nodiscard]] double trace(const Kernel& kernel) const;

  /// The whole fit, with the residuals of the sample's first `kept` rows.
  [[nodiscard]] Solution solve(const FitOptions& options, Index kept) const;

 private:
  class Search;

  /// Adds what merging rows took out of the misfit, for a posterior of the last rows.
  void add_scatter(Posterior& posterior) const;
  [[nodiscard]] double prior(const Kernel& kernel, Index group) const;
  [[nodiscard]] Residuals residuals(const Posterior& posterior, Index count) const;
  [[nodiscard]] double largest_eigenvalue(const Kernel& kernel) const;

  Job& job_;
  const Survey& survey_;
  HostMatrix targets_;  ///< Of the sample, scaled.

  // Rows with equal inputs would make the matrix singular. Each such group becomes one row, with
  // their summed weight and mean target, which gives the same posterior. The groups of the sample's
  // first rows come last.
  std::vector<Index> group_of_;
  Sample groups_;       ///< Its counts are observations.
  HostMatrix scatter_;  ///< For each group, the weighted squares about its mean targets.

  std::shared_ptr<const KernelBasis> basis_;
  std::vector<double> squares_;  ///< The basis's.
};

}  // namespace gprelm::detail
