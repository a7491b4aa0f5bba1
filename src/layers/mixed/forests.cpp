#include "layers/mixed/forests.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "backend/steps.hpp"
#include "layers/mixed/box_search.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

/// More trees at a lower rate predict better. So the rate is that at which the trial's progress
/// takes about as many trees as there is time for.
BoostingPlan plan_for(const BoostingRows& data, const BoostingPlan& trial) {
  const bool shallow = trial.leaves == mixing.search_leaves.front();
  const Index leaves =
      mixing.forest_leaves[shallow ? 0 : (data.bins.rows > mixing.many_rows ? 2 : 1)];
  const auto work = static_cast<double>((data.bins.rows + 100 * leaves) * (data.bins.inputs + 8) *
                                        (data.outputs() + 1)) /
                    2;
  const double trees =
      clip(mixing.forest_work / work, mixing.fewest_forest_trees, mixing.most_forest_trees);
  const double progress = trial.rate * static_cast<double>(trial.most_trees + TreeStep::together);
  return {leaves,
          clip(mixing.forest_reach * progress / trees, mixing.least_forest_rate,
               mixing.most_forest_rate),
          static_cast<Index>(trees)};
}

/// Lays trees out as `TreeStep` reads them.
class ForestWriter {
 public:
  explicit ForestWriter(const Bins& bins) : bins_(bins) {}

  void add(const Tree& tree) {
    const Index first = nodes_.cols;
    std::vector<double> depths(tree.nodes.size());
    for (Index at = 0; const Tree::Node& node : tree.nodes) {
      const bool leaf = node.left == 0;
      if (!leaf) depths[node.left] = depths[node.left + 1] = depths[at] + 1;
      append(
          {static_cast<double>(node.input), leaf ? BoxStep::open : bins_.cuts[node.input][node.bin],
           static_cast<double>(first + (leaf ? at : node.left))},
          nodes_);
      std::vector<double> values = node.step;
      // A coarse grid hides the order of the sums, and float32 holds it exactly.
      for (double& value : values)
        value = leaf ? static_cast<float>(std::round(value * 0x1p20) * 0x1p-20) : 0;
      append(values, values_);
      ++at;
    }
    append({static_cast<double>(first), std::ranges::max(depths)}, trees_);
  }

  TreeGroup::Forests finish(Index forests, double limit) && {
    return {shared_array(std::move(nodes_)),
            shared_array(std::move(values_)),
            shared_array(std::move(trees_)),
            forests,
            bins_.inputs - 1,
            limit};
  }

 private:
  static void append(const std::vector<double>& column, HostMatrix& to) {
    to.rows = std::ssize(column);
    ++to.cols;
    to.values.insert(to.values.end(), column.begin(), column.end());
  }

  const Bins& bins_;
  HostMatrix nodes_;
  HostMatrix values_;
  HostMatrix trees_;
};

}  // namespace

std::optional<TreeGroup::Forests> learn_forests(Job& job, const Sample& rows, bool indicators,
                                                const BoostingPlan& trial, std::uint64_t seed) {
  const BoostingRows data(job, rows, indicators, seed);
  const BoostingPlan plan = plan_for(data, trial);
  const Index fold_input = rows.x.rows - 1;
  std::vector<Booster> boosters;
  boosters.reserve(static_cast<std::size_t>(mixing.forests));
  for (Index forest = 0; forest < mixing.forests; ++forest) {
    std::vector<bool> judges(rows.counts.size());
    for (Index row = 0; row < rows.size(); ++row)
      judges[row] = static_cast<Index>(rows.x(fold_input, row)) % mixing.forests == forest;
    // In this order, threads that take the forests in turn finish at about the same time.
    const BoostingPlan own{2 * plan.leaves >> (3 * forest / mixing.forests), plan.rate,
                           plan.most_trees};
    boosters.emplace_back(
        data, judges, all_up_to(fold_input), own,
        Random(seed, Random::Purpose::forests, static_cast<std::uint32_t>(forest)));
  }
  double reach = 0;
  const BoostingStop stop = boost(
      job.threads(), boosters, plan, [&] { reach = boosters.front().reach(); },
      [&](Index trees) { report_progress("growing trees", trees, plan.most_trees); });

  if (stop.trees == 0) return std::nullopt;
  ForestWriter writer(data.bins);
  for (const Booster& booster : boosters) {
    // The trees past the best count too, for the mean of the forests overfits later than each.
    for (const Tree& tree : booster.trees()) writer.add(tree);
  }
  return std::move(writer).finish(mixing.forests, std::ceil(1.5 * reach + 0.01));
}

}  // namespace gprelm::detail
