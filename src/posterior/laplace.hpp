// The posterior of a logistic (softmax) classifier, by Laplace's approximation: a Gaussian about
// the mode. All the classes share one precision matrix, so its size does not grow with their
// number.
#pragma once

#include <vector>

#include "posterior/log_loss.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// A Gaussian prior on each column of the coefficients, in host memory.
struct CoefficientPrior {
  /// With neither of the next two, the mean is 0 and the precision matrix has this diagonal.
  std::vector<double> precisions{};
  HostMatrix mean{};
  ConstArray factor{};  ///< The precision matrix is this times its transpose.
};

struct Mode {
  HostMatrix coefficients;
  double objective = 0;  ///< The log loss plus half the prior's quadratic form.
  double fall = 0;       ///< By how much the search lowered that.
  /// The loss alone at the coefficients. If it is known at the start of a search, that saves a
  /// pass.
  std::optional<LogLoss::Value> loss{};
  bool settled = false;  ///< Whether the search ended by its tolerance.
};

struct ModeSearch {
  int most_passes = 0;
  /// The search ends once two steps in a row each lower the objective by less than this fraction.
  double tolerance = 0;
};

/// By L-BFGS. `factor` is the Cholesky factor, in host memory, of something near the Hessian.
Mode find_mode(Job& job, LogLoss& rows, const CoefficientPrior& prior, ConstMatrix factor,
               Mode start, const ModeSearch& search);

/// The Gram factor of some rows and of `earlier` ones, in host memory, as though targets had been
/// seen whose least-squares fit is the mode. So such factors can be joined like any others.
/// `earlier` may be empty, and is otherwise such a factor with `noise` as its ridge. The search
/// starts at `start`, which has a column for each class.
GramFactor laplace_factor(Job& job, LogLoss& rows, const GramFactor& earlier, double noise,
                          ConstMatrix start);

/// Between a column for each class and those that `LogLoss` takes.
HostMatrix logit_form(ConstMatrix coefficients);
HostMatrix class_form(const HostMatrix& coefficients, Index classes);

}  // namespace gprelm::detail
