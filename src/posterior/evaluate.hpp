// A posterior at given rows, in scaled units. Its arrays are on the job's back end. Results are in
// host memory, a row to a column.
#pragma once

#include <algorithm>

#include "features/pass.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

struct Evaluation {
  ConstArray values;
  Index outputs = 0;

  [[nodiscard]] double mean(Index output, Index row) const { return values(output, row); }
  /// Which of `count` outputs from `first` is the largest; the earliest of equals.
  [[nodiscard]] Index largest(Index first, Index count, Index row) const {
    const double* means = &values(first, row);
    return std::max_element(means, means + count) - means;
  }
  /// For correlation features: what the row's centred hidden outputs were multiplied by.
  [[nodiscard]] double gain(Index row) const { return values(outputs, row); }
  /// These two only if the leverage was asked for. It leaves out the missed variance.
  [[nodiscard]] double leverage(Index row) const { return std::max(values(outputs + 1, row), 0.0); }
  [[nodiscard]] double missed(Index row) const { return std::max(values(outputs + 2, row), 0.0); }
};

enum class Wanted { mean, leverage };

/// The height of `Evaluation::values`.
inline Index evaluation_rows(Index outputs, Wanted wanted) {
  return outputs + (wanted == Wanted::leverage ? 3 : 1);
}

/// Training rows need their `groups`, if they had any, for their folds.
Evaluation evaluate(Job& job, const Network& network, const Posterior& posterior, const View& x,
                    Wanted wanted, const View& groups = {});

/// For each row, the gradient with respect to the network's inputs of a sum of the means, whose M
/// factors are that row's in `mix`.
HostMatrix gradients(Job& job, const Network& network, const Posterior& posterior, const View& x,
                     const View& mix);

// The same for one block, with how much of each row's room they take.

/// `leverage` may be empty. Otherwise it has a row for each of the posterior's first noises, and
/// the block's features are destroyed.
void evaluate(Block block, const Posterior& posterior, Matrix means, Matrix leverage);
/// The same, with `out` laid out as `Evaluation::values`.
void evaluate(const Block& block, const Posterior& posterior, Wanted wanted, Matrix out);
Index evaluation_height(const Posterior& posterior, Wanted wanted);

void gradients(const FeatureMap& map, Block block, const Posterior& posterior, ConstMatrix mix,
               Matrix out);
/// Of a single output's mean, in a time that does not depend on how many there are.
void gradients(const FeatureMap& map, Block block, const Posterior& posterior, Index output,
               Matrix out);
Index gradient_height(const Network& network, const Posterior& posterior);

/// Sets the rows' `leverage` for the noise of this number, with what the missed variance adds to
/// it, and `out` to its gradients with respect to the network's inputs.
void leverage_gradients(const FeatureMap& map, Block block, const Posterior& posterior,
                        Index number, Matrix leverage, Matrix out);
Index leverage_gradient_height(const Network& network, const Posterior& posterior);

/// The lower triangle, on the back end, of the N x N matrix whose diagonal is the rows' leverages.
/// It destroys their `features`.
Array joint_leverage(Backend& backend, const Posterior& posterior, Matrix features);

}  // namespace gprelm::detail
