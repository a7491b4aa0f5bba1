#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.hpp"
#include "data/checks.hpp"
#include "data/tensors.hpp"
#include "model/predictor.hpp"

namespace gprelm::detail {

/// A file's tensors, with the checks that several parts of a model need.
struct CheckedTensors : Tensors {
  HostMatrix take_matrix(const std::string& name, Index rows, Index cols) {
    return host_copy(take(name, rows, cols));
  }

  std::vector<double> take_weights(const std::string& name, Index size) {
    std::vector<double> weights = take_list(name, size);
    require_consistent(std::ranges::min(weights) > 0, name);
    return weights;
  }

  std::vector<double> take_counts(const std::string& name, Index size) {
    std::vector<double> counts = take_list(name, size);
    for (const double count : counts) require_consistent(is_whole_in(count, 1, most_rows), name);
    return counts;
  }

  /// Rows that a fit would have refused could not have been saved.
  HostMatrix take_rows(const std::string& name, const std::vector<Rule>& rules, Index count) {
    HostMatrix rows = host_copy(take_unchecked(name, std::ssize(rules), count));
    for (Index at = 0; at < rows.view().size(); ++at) {
      require_consistent(rules[at % rows.rows].allows(rows.values[at]), name);
    }
    return rows;
  }

  HostMatrix take_inputs(const std::string& name, const Predictor& model) {
    const Allowance allowance = input_allowance(model.impute);
    return take_rows(name, rules_of(model.schema.inputs, allowance), Tensors::any);
  }
};

}  // namespace gprelm::detail
