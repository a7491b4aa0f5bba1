// The second stage of a fit: the hidden layer.
#pragma once

#include <optional>

#include "data/survey.hpp"
#include "features/network.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

/// What stays the same when a model takes more rows.
struct Blueprint {
  Recipe recipe;
  Schema schema;
  bool impute = false;
  Network network;
  Transform transform = Transform::none;
};

struct ChosenLayer {
  Blueprint blueprint;
  std::optional<int> exponent{};  ///< Where growth left the noise; see `NoiseSearch`.
  /// How many of the sample's rows, from the first, did not shape the layer. That is all of them
  /// unless nodes were selected.
  Index held_out = 0;
  /// Where the sample has chosen it. The marginal likelihood of all the rows then does not, in this
  /// fit.
  std::optional<double> sigma{};
  /// Only for the logistic likelihood: the sample's mode, with a column for each class.
  HostMatrix mode{};

  [[nodiscard]] bool logistic() const { return mode.cols > 0; }
};

/// Draws, grows or learns the layer. `hold_rows_out` has been over the survey.
ChosenLayer choose_layer(Job& job, const Survey& survey, const FitOptions& options);

}  // namespace gprelm::detail
