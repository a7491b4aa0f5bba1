// What a caller asks of a prediction. Nothing here allocates, except to make a message.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "backend/outputs.hpp"
#include "model/predict.hpp"
#include "model/predictor.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {

class Request {
 public:
  /// Checks the options, and that the outputs apply and have room for so many rows.
  Request(const Predictor& model, Index rows, const AllOutputs& out, const PredictOptions& options);

  [[nodiscard]] const Predictor& model() const { return model_; }
  [[nodiscard]] const AllOutputs& outputs() const { return out_; }
  [[nodiscard]] const PredictOptions& options() const { return options_; }

  /// Whether it asks for anything but gradients and joint results.
  [[nodiscard]] bool wants_values() const;
  [[nodiscard]] bool wants_gradients() const {
    return !out_.gradient.empty() || !out_.deviation_gradient.empty();
  }
  /// Those that concern all the rows at once: the covariance, and draws.
  [[nodiscard]] bool wants_joint() const { return !out_.covariance.empty() || !out_.draws.empty(); }
  /// Whether the leverages are to come from the model's sketch.
  [[nodiscard]] bool needs_sketch() const;
  /// Whether each row takes a solve with the posterior's factor.
  [[nodiscard]] bool needs_factor() const {
    return (wanted() == Wanted::leverage && !needs_sketch()) || wants_joint() ||
           !out_.deviation_gradient.empty();
  }
  /// About how much work a row takes, and all the rows of `x` with any factorisation.
  [[nodiscard]] double row_flops() const;
  [[nodiscard]] Workload workload(const View& x) const;
  [[nodiscard]] bool wants_novelty() const {
    return !out_.novel.empty() || !out_.real_novel.empty();
  }
  [[nodiscard]] Wanted wanted() const;
  [[nodiscard]] bool needs_noise_model() const {
    return wants_bounds() && options_.interval == Interval::calibrated;
  }
  /// If the level asks for more calibration rows than there are.
  [[nodiscard]] std::optional<std::string> warning() const;

  /// Fills one entry for each of the model's outputs.
  void find_units(std::span<OutputUnits> units) const;
  /// Fills `ValueStep::quantiles`, which has `quantile_count` rows.
  void find_quantiles(Matrix factors) const;
  [[nodiscard]] Index quantile_count() const {
    return out_.quantiles.empty() ? 0 : std::ssize(options_.quantiles);
  }
  [[nodiscard]] const Column& target(Index output) const {
    return model_.schema.targets[model_.schema.classifies() ? 0 : output];
  }
  /// The function's variance for a leverage of 1: Eq. 15 with the prior and the noise scaled to
  /// their most likely size. For the logistic likelihood, that of a logit.
  [[nodiscard]] double unit_variance(Index output) const;

  /// Calls place(array, name) on each output that has a part for each row, empty or not, and
  /// gathers the matrices that it returns.
  template <class Place>
  Results results(const Place& place) const {
    return {.mean = place(out_.mean, "outputs.mean"),
            .deviation = place(out_.deviation, "outputs.deviation"),
            .lower = place(out_.lower, "outputs.lower"),
            .upper = place(out_.upper, "outputs.upper"),
            .probability = place(out_.probability, "outputs.probability"),
            .function_deviation = place(out_.function_deviation, "outputs.function_deviation"),
            .gradient = place(out_.gradient, "outputs.gradient"),
            .deviation_gradient = place(out_.deviation_gradient, "outputs.deviation_gradient"),
            .label = place(out_.label, "outputs.label"),
            .novel = place(out_.novel, "outputs.novel"),
            .real_label = place(out_.real_label, "outputs.label"),
            .real_novel = place(out_.real_novel, "outputs.novel"),
            .quantiles = place(out_.quantiles, "outputs.quantiles")};
  }

 private:
  [[nodiscard]] bool wants_bounds() const {
    return !out_.deviation.empty() || !out_.lower.empty() || !out_.upper.empty() ||
           !out_.quantiles.empty();
  }

  const Predictor& model_;
  const AllOutputs& out_;
  const PredictOptions& options_;
};

}  // namespace gprelm::detail
