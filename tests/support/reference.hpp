// The correlation posterior in long double, by plain loops that share nothing with the library.
#pragma once

#include <vector>

#include "support/tables.hpp"

namespace gprelm::test {

class Reference {
 public:
  /// `layer` is (D + 1) x L, biases last. Inputs and targets are scaled to [0, 1], and Eq. 44
  /// applies.
  Reference(const Table& table, HostMatrix layer);

  struct Result {
    Values mean;       ///< N x M.
    Values deviation;  ///< N x M, by Eq. 15.
  };

  [[nodiscard]] Result predict(const HostMatrix& x, double sigma) const;

  /// Options that make the library fit the same model.
  [[nodiscard]] FitOptions options(double sigma, Solver solver, const Compute& compute) const;

  /// Eq. 29 for two rows.
  [[nodiscard]] double correlation(const HostMatrix& x, Index a, Index b) const;

 private:
  using Wide = long double;
  using Row = std::vector<Wide>;

  [[nodiscard]] Row features(const HostMatrix& x, Index row) const;
  /// Rotates `row` into the upper triangle `r`.
  static void absorb(std::vector<Row>& r, Row row);

  HostMatrix layer_;
  Row low_;  ///< Of the inputs, then the targets.
  Row range_;
  std::vector<Row> r_;  ///< The first L + 1 rows of the R of [Phi Y].
};

}  // namespace gprelm::test
