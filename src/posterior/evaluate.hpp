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
  /// Only if it was asked for.
  [[nodiscard]] double leverage(Index row) const { return std::max(values(outputs + 1, row), 0.0); }
};

enum class Wanted { mean, leverage };

Evaluation evaluate(Job& job, const Network& network, const Posterior& posterior, const View& x,
                    Wanted wanted);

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
Index gradient_height(const Network& network, const Posterior& posterior);

/// The lower triangle, on the back end, of the N x N matrix whose diagonal is the rows' leverages.
/// It destroys their `features`.
Array joint_leverage(Backend& backend, const Posterior& posterior, Matrix features);

}  // namespace gprelm::detail
