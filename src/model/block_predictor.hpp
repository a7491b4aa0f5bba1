// From one block's features to its results. It neither allocates nor waits, so a single row and a
// whole table, on any back end, take the same steps.
#pragma once

#include "model/request.hpp"

namespace gprelm::detail {

/// A request, and the parts of its model in a back end's memory, which it does not own. Those that
/// the request does not need may be left out.
struct BlockPredictor {
  const Request& request;
  const Posterior& posterior;
  const OutputUnits* units = nullptr;  ///< From `Request::find_units`.
  const Term* terms = nullptr;         ///< The network's inputs.
  ConstMatrix noise_model{};           ///< `Predictor::Prepared::noise_model`.
  ConstMatrix novelty_bounds{};
  ConstMatrix had_gaps{};   ///< `Predictor::Prepared::had_gaps`.
  ConstMatrix quantiles{};  ///< From `Request::find_quantiles`.

  /// How much of each row's room `run` takes.
  [[nodiscard]] Index height() const;

  /// Fills `out` for a block that `map` has filled, and destroys its features. `x` has the block's
  /// rows; for novelty and gradients it must be on the back end's device. For `novel_tally`, see
  /// `ValueStep`.
  void run(const FeatureMap& map, const Block& block, const View& x, const Results& out,
           Matrix novel_tally = {}) const;

 private:
  void write_gradients(const FeatureMap& map, Block block, const View& x, Matrix out) const;
  void write_deviation_gradients(const FeatureMap& map, Block block, const View& x,
                                 Matrix out) const;
  [[nodiscard]] Matrix transform_slopes(Block& block) const;
  [[nodiscard]] Matrix log_noise_sizes(const FeatureMap& map, Block& block) const;
  void write_values(const FeatureMap& map, Block block, const View& x, const Results& out,
                    Matrix novel_tally) const;
};

}  // namespace gprelm::detail
