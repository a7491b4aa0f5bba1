// What the parts of an update or a merge come to, in host memory.
#pragma once

#include <optional>
#include <vector>

#include "features/network.hpp"
#include "model/predictor.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

struct Totals {
  std::vector<GramFactor> gram_factors;
  /// For an exact process: the rows that wait for its nodes, and a network with its standing nodes,
  /// if a part had them already.
  std::vector<Sample> unsummed;
  std::optional<Network> summed_on;
  std::vector<KeptRows> kept;
  std::vector<Forecasts> forecasts;
  double forecast_retention = 1;  ///< Of the first of those.
  double rows = 0;
  double weight = 0;
  std::vector<Index> missing;  ///< As `Column::missing`, for each input.
  bool had_gaps = false;
  bool stable = true;  ///< Whether every row took the stable route.

  /// Each of the rows counts as the fraction `forget` of what it did. Only the first part may
  /// forget.
  void add(const RowSummary& summary, double forget = 1);
  void add(const Predictor& predictor, const TrainingState& model, double forget = 1);
  void add_missing(Index input, Index count);

  /// About how much memory the parts take.
  [[nodiscard]] Index bytes() const;

  /// Of all the rows. Sets `only_shaping_rows` if no others were there to calibrate on.
  RowSummary summary(const Recipe& recipe, bool& only_shaping_rows) const;
};

}  // namespace gprelm::detail
