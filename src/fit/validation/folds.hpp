// Which rows each fold of a cross-validation fits, and which it tests.
#pragma once

#include <vector>

#include "data/sample.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail {

class Folds {
 public:
  struct Split {
    Sample train;
    Sample test;
  };

  /// Copies the rows of weight above 0 to host memory. `most_copies` is as in `Sample`.
  Folds(Job& job, const Rows& rows, const ValidationOptions& options, bool classes,
        double most_copies);

  [[nodiscard]] Index count() const { return options_.folds * options_.repeats; }
  /// `number` counts through the repeats.
  [[nodiscard]] Split split(Index number) const;
  /// Of one side of a split, without weights if the caller gave none.
  [[nodiscard]] Rows rows_of(const Sample& sample) const;

 private:
  void find_units(double most_copies);
  void find_time_edges();
  /// The rows in the order in which they were dealt, each with its fold.
  [[nodiscard]] std::vector<std::pair<Index, Index>> dealt(Index repeat) const;

  const ValidationOptions& options_;
  bool classes_;
  bool weighted_;
  Sample all_;
  /// The rows that stay in one fold: a group, or the copies of a row.
  std::vector<std::vector<Index>> units_;
  /// Fold k fits the rows up to edge k, and tests those after it, up to the next.
  std::vector<double> time_edges_;
};

}  // namespace gprelm::detail
