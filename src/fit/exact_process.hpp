// The default regression's other contestant: an exact Gaussian process, as a `KernelGroup` with a
// node on each row. On a larger table it has nodes on a sample, and competes in the same way, so
// there is no size at which the model jumps. docs/small-designs.md has the method.
#pragma once

#include <optional>

#include "fit/blueprint.hpp"
#include "layers/process/search.hpp"

namespace gprelm::detail {

class ExactProcess {
 public:
  /// Searches for the process, if the options and the table allow one. `network` has its inputs.
  ExactProcess(Job& job, const Survey& survey, const FitOptions& options, const Network& network);
  ExactProcess(const ExactProcess&) = delete;  // Its search points into it.
  ExactProcess& operator=(const ExactProcess&) = delete;
  ~ExactProcess() = default;

  /// Whether no other nodes need be grown.
  [[nodiscard]] bool suffices();
  /// The most unselected ridge nodes that are worth drawing beside it.
  [[nodiscard]] Index rival_nodes() const;
  /// Makes it the whole layer.
  void take_alone(ChosenLayer& chosen) const;
  /// Puts it beside the chosen layer, or in its place, if that predicts better. `rival_loss` is
  /// that layer's mean squared error on the held-out rows, over the targets' variance.
  void contest(double rival_loss, ChosenLayer& chosen);

 private:
  [[nodiscard]] Sample given_rows() const;
  [[nodiscard]] Sample encoded(const Sample& rows) const;
  /// Gives the process up once its loss seems unable to reach that one.
  void finish_search(double loss_to_beat);
  void add_nodes(double gain, double noise, ChosenLayer& chosen) const;

  Job& job_;
  const Survey& survey_;
  const FitOptions& options_;
  Network network_;      ///< The process's inputs, and the targets that vary.
  double variance_ = 1;  ///< Of those targets, as they are scaled.
  Sample rows_;          ///< Encoded. They choose the settings, and are the centres.
  std::optional<ProcessSearch> search_;
  std::optional<FoundProcess> found_;
};

}  // namespace gprelm::detail
