// Gradient boosting of small trees. It runs on the CPU whichever device fits: one tree is too
// little work to fill a GPU, and every device so gets the same trees.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <functional>
#include "data/sample.hpp"
#include "layers/mixed/tree.hpp"

namespace gprelm::detail {

struct BoostingRows {
  /// `sample` is encoded. `indicators` says whether its outputs are those of classes.
  BoostingRows(Job& job, const Sample& sample, bool indicators, std::uint64_t seed);

  Bins bins;
  HostMatrix targets;  ///< A few mixtures of the outputs, where those are many.
  std::vector<double> weights;
  std::vector<double> counts;
  bool logistic;  ///< Whether the loss is the log loss, and not the squared error.

  /// Two classes need only the logit of the second.
  [[nodiscard]] Index outputs() const { return logistic && targets.rows == 2 ? 1 : targets.rows; }
};

struct BoostingPlan {
  Index leaves = 0;
  double rate = 0;  ///< The fraction of each tree's Newton step that is taken.
  Index most_trees = 0;
};

/// One sequence of trees.
class Booster {
 public:
  /// It learns from the rows of `data` that `judges` does not mark, and sees only `inputs`.
  Booster(const BoostingRows& data, const std::vector<bool>& judges, std::span<const Index> inputs,
          const BoostingPlan& plan, Random random);

  void add_trees(Index count);
  /// Their steps have been multiplied by the rate.
  [[nodiscard]] const std::vector<Tree>& trees() const { return trees_; }
  /// Summed over the rows that judge.
  [[nodiscard]] double loss() const;
  /// The outputs at all the rows, or for classes their probabilities.
  [[nodiscard]] HostMatrix fitted() const;
  /// The largest magnitude of the trees' sum at any row.
  [[nodiscard]] double reach() const;

 private:
  void fit_at(Index row, double* fitted) const;
  void draw_rows();
  void differentiate();

  const BoostingRows& data_;
  BoostingPlan plan_;
  Random random_;
  std::vector<Index> inputs_;
  std::vector<std::int32_t> learning_;
  std::vector<std::int32_t> judging_;
  std::vector<double> start_;  ///< The best constant.
  HostMatrix sums_;            ///< Of the trees, at each row.
  std::vector<Tree> trees_;

  TreeGrower grower_;
  std::vector<std::int32_t> drawn_;
  HostMatrix derivatives_;
  std::vector<std::uint8_t> leaves_;
};

struct BoostingStop {
  Index trees = 0;  ///< The number at which the loss was least.
  double loss = 0;
};

/// Gives all the boosters trees in step, side by side on so many threads, until their summed loss
/// has stopped falling. `at_best` is called at the start and at each new low, and `between` after
/// every few trees.
BoostingStop boost(int threads, std::span<Booster> boosters, const BoostingPlan& plan,
                   const std::function<void()>& at_best,
                   const std::function<void(Index trees)>& between = {});

}  // namespace gprelm::detail
