// The rows from which a layer is chosen.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/job.hpp"
#include "data/survey.hpp"
#include "features/network.hpp"

namespace gprelm::detail {

/// A survey's sample, encoded. Targets are standardised and the mean weight is 1, whatever the
/// options say.
struct ShapingRows {
  Sample rows;
  Sample held;        ///< They judge the layer, and shape none of its nodes. There may be none.
  Index classes = 0;  ///< 0 for regression.
  /// Whether the outputs are a few random mixtures of the classes' indicators, and not those
  /// themselves. Mixtures rank nodes nearly as well, at a cost that does not grow with the classes.
  bool compressed = false;
  /// The class codes of `rows`, and of `held`.
  HostMatrix codes{};
  HostMatrix held_codes{};

  [[nodiscard]] bool has_indicators() const { return classes > 0 && !compressed; }
  /// Whether the outputs are targets that may each have their own noise.
  [[nodiscard]] bool has_several_targets() const { return classes == 0 && rows.y.rows > 1; }
  /// The same rows with only these inputs.
  [[nodiscard]] ShapingRows with_inputs(std::span<const Index> inputs) const;
};

/// The first `held_out` rows of the sample are held out. Only the network's inputs are read.
ShapingRows shaping_rows(Job& job, const Survey& survey, const Network& network, Index held_out,
                         bool may_compress, std::uint64_t seed);

/// Any of the survey's rows, encoded as shaping rows are.
Sample shaping_form(Job& job, const Survey& survey, const Network& network, const Sample& rows,
                    bool may_compress, std::uint64_t seed);

/// The targets of some rows as outputs, a row to a column: standardised, or for classes one-hot. If
/// there are more than `most`, it gives so many random mixtures of them.
HostMatrix shaping_outputs(const Survey& survey, const HostMatrix& targets, Index most,
                           std::uint64_t seed);

/// That of the mean difference between two fits' losses at the same rows. 0 if either has none.
double paired_standard_error(std::span<const double> a, std::span<const double> b);

/// So many random mixtures of each column's values, which about keep the distances between columns.
HostMatrix mixtures(const HostMatrix& outputs, Index count, std::uint64_t seed);

}  // namespace gprelm::detail
