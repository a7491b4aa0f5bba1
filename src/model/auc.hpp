#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::detail {

/// The area under the ROC curve, in bounded memory. It is exact up to about a million distinct
/// probabilities. Past that, neighbours are pooled and count as ties.
class AucTally {
 public:
  explicit AucTally(Index classes);

  /// `label` may be -1, for none of the classes.
  void add(std::span<const double> probabilities, Index label, double weight);

  /// The mean over the classes that some rows have and others do not, each against the rest.
  [[nodiscard]] std::optional<double> result();

 private:
  struct Tie {
    double probability;
    double own;  ///< The weight of the rows that have the class.
    double others;
  };

  /// Sorts, and joins equal probabilities. If that leaves more than `most`, it joins more.
  static void pool(std::vector<Tie>& ties, std::size_t most);

  std::vector<std::vector<Tie>> classes_;
  std::size_t most_ties_;
};

}  // namespace gprelm::detail
