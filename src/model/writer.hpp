// From a posterior's values at some rows to the caller's outputs. It allocates only for a warning.
#pragma once

#include <optional>
#include <string>

#include "model/data.hpp"
#include "posterior/evaluate.hpp"

namespace gprelm::detail {

/// `first` is the number of the first of the rows at hand. `x` has those rows, in host memory.
class Writer {
 public:
  /// Checks the options, and that the outputs apply and have room for so many rows.
  Writer(const ModelData& model, Index rows, const Outputs& out, const PredictOptions& options);

  [[nodiscard]] const Outputs& outputs() const { return out_; }
  [[nodiscard]] Wanted wanted() const;
  [[nodiscard]] bool needs_noise_head() const {
    return wants_bounds() && options_.interval == Interval::calibrated;
  }
  /// If the level asks for more calibration rows than there are.
  [[nodiscard]] std::optional<std::string> warning() const;

  /// `noise` is the noise head's evaluation, if that is needed.
  void write(Index first, const Evaluation& fitted, const Evaluation& noise) const;
  void write_novelty(Index first, const View& x, const Evaluation& fitted) const;
  /// `slopes` are of one scaled output, with respect to the network's inputs.
  void write_gradients(Index first, const View& x, Index output, ConstMatrix slopes) const;
  void write_covariance(const HostMatrix& joint_leverage) const;

 private:
  [[nodiscard]] bool wants_bounds() const {
    return !out_.deviation.empty() || !out_.lower.empty() || !out_.upper.empty();
  }
  [[nodiscard]] const Column& target(Index output) const {
    return model_.schema.targets[model_.schema.classifies() ? 0 : output];
  }
  [[nodiscard]] double mean(const Evaluation& fitted, Index output, Index row) const {
    return target(output).offset + target(output).scale * fitted.mean(output, row);
  }
  /// The function's variance for a leverage of 1: Eq. 15 at the most likely amplitude.
  [[nodiscard]] double unit_variance(Index output) const;
  void write_bounds(Index first, const Evaluation& fitted, const Evaluation& noise) const;

  const ModelData& model_;
  const Outputs& out_;
  const PredictOptions& options_;
  Index outputs_;
};

}  // namespace gprelm::detail
