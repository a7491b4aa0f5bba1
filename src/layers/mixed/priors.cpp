#include "layers/mixed/priors.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/fail.hpp"
#include "data/encoding.hpp"
#include "features/tree_group.hpp"
#include "layers/mixed/prior_judge.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

/// A group with this exponent, which no sigma can reach, is left out.
constexpr double left_out = 1e4;
/// Its features then get this precision.
constexpr double left_out_precision = 0x1p100;

/// Walks the exponents downhill. Whole steps, each of which must gain far more than rounding errors
/// could, make every device take the same path.
class PriorSearch {
 public:
  PriorSearch(Job& job, PriorJudge& judge, std::span<const GroupProposal> groups,
              const HiddenLayer& layer, Index held)
      : job_(job), judge_(judge), groups_(groups), layer_(layer), held_(held) {}

  /// Unless `thorough`, it moves the exponents only all together.
  PriorTrial run(bool thorough) {
    for (const GroupProposal& group : groups_) best_.exponents.push_back(group.exponent);
    best_ = trial_at(best_.exponents);
    // Rounding errors may have swamped so small a ridge.
    for (int attempt = 0; best_.loss == HUGE_VAL; ++attempt) {
      if (attempt == 64) fail(Code::numerical, "the sample's Gram matrix has no Cholesky factor");

      for (double& exponent : best_.exponents) exponent += 8;
      best_ = trial_at(best_.exponents);
    }
    std::vector<Index> tuned;
    for (Index group = 0; group < std::ssize(groups_); ++group) {
      if (groups_[group].tuned) tuned.push_back(group);
    }
    walk(tuned, 2);
    if (!thorough) return std::move(best_);
    for (std::size_t at = tuned.size(); at-- > 0 && tuned.size() > 1;) walk({tuned[at]}, 2);
    walk(tuned, 1);
    for (Index group = std::ssize(groups_) - 1; group >= 0; --group) {
      if (groups_[group].optional) try_without(group);
    }
    return std::move(best_);
  }

 private:
  PriorTrial trial_at(const std::vector<double>& exponents) {
    report_progress("weighing nodes", 0, 1);
    std::vector<double> precisions;
    PriorTrial trial{.exponents = exponents, .mode = best_.mode};
    for (std::size_t group = 0; group < exponents.size(); ++group) {
      const Index width = layer_.groups[group]->width();
      HostMatrix& start = trial.mode.coefficients;
      if (exponents[group] == left_out && !start.values.empty()) {
        fill(job_.cpu(), start.view().row_range(std::ssize(precisions), width), 0);
        trial.mode.loss.reset();
      }
      precisions.insert(
          precisions.end(), static_cast<std::size_t>(width),
          exponents[group] == left_out ? left_out_precision : std::exp2(exponents[group]));
    }
    judge_.judge(precisions, trial);

    // Few held-out rows judge noisily, so the exponents are held near their start. One that has
    // risen far has hardly any effect left, and may go on.
    for (std::size_t group = 0; group < exponents.size() && held_ > 0; ++group) {
      const double moved = std::min(exponents[group] - groups_[group].exponent, 4.0);
      trial.loss += mixing.exponent_pull * moved * moved / static_cast<double>(held_);
    }

    return trial;
  }

  /// Moves there if that lowers the loss by `least_gain` and so many standard `errors`.
  bool try_exponents(const std::vector<double>& exponents, double least_gain, double errors) {
    PriorTrial trial = trial_at(exponents);
    if (!(trial.loss < best_.loss - least_gain -
                           errors * paired_standard_error(trial.row_losses, best_.row_losses)))
      return false;
    best_ = std::move(trial);
    return true;
  }

  void try_without(Index group) {
    std::vector<double> exponents = best_.exponents;
    // A group whose prior the search has widened has shown its worth.
    if (group > 0 && exponents[group] < groups_[group].exponent) return;
    exponents[group] =
        group > 0 ? left_out : std::max(exponents[group], mixing.idle_ridge_exponent);
    if (exponents != best_.exponents)
      try_exponents(exponents, -mixing.least_group_gain, -mixing.group_margin);
  }

  void walk(const std::vector<Index>& moving, double stride) {
    if (moving.empty()) return;
    constexpr double farthest = 14;
    for (const double step : {stride, -stride}) {
      bool moved = false;
      for (;; moved = true) {
        std::vector<double> exponents = best_.exponents;
        bool within = true;
        for (const Index group : moving) {
          exponents[group] += step;
          within = within && exponents[group] >= mixing.least_exponent &&
                   std::abs(exponents[group] - groups_[group].exponent) <= farthest;
        }
        if (!within || !try_exponents(exponents, mixing.least_prior_gain,
                                      step < 0 ? mixing.widening_margin : 0))
          break;
      }
      if (moved) return;
    }
  }

  Job& job_;
  PriorJudge& judge_;
  std::span<const GroupProposal> groups_;
  const HiddenLayer& layer_;
  Index held_;
  PriorTrial best_;
};

}  // namespace

WeighedLayer weigh_groups(Job& job, const ShapingRows& shaping,
                          std::span<const GroupProposal> groups, const PriorSetting& setting) {
  HiddenLayer layer;
  double least_exponent = groups.front().exponent;
  for (const GroupProposal& group : groups) {
    layer.groups.push_back(group.make(1));
    if (group.tuned) least_exponent = std::min(least_exponent, group.exponent);
  }
  const Index inputs = shaping.rows.x.rows;
  const Network network{inputs,
                        identity_terms(inputs),
                        {layer},
                        identity_terms(setting.logistic ? shaping.classes : shaping.rows.y.rows)};
  const auto judge = make_judge(job, shaping, network, setting, std::exp2(least_exponent));
  const PriorTrial best =
      PriorSearch(job, *judge, groups, layer, shaping.held.size()).run(!shaping.compressed);

  WeighedLayer result{.noise = std::exp2(best.exponents.front()), .loss = best.loss};
  std::vector<std::pair<Index, double>> features;  // Each one's place in `layer`, and its gain.
  for (Index group = 0, first = 0; group < std::ssize(groups);
       first += layer.groups[group++]->width()) {
    if (best.exponents[group] == left_out) continue;
    const double gain = clip(std::exp2((best.exponents.front() - best.exponents[group]) / 2),
                             least_node_gain, most_node_gain);
    result.layer.groups.push_back(groups[group].make(gain));
    const Index outputs = best.coefficients.cols;
    if (dynamic_cast<const TreeGroup*>(layer.groups[group].get()) != nullptr &&
        layer.groups[group]->width() == outputs) {
      const HostMatrix own =
          download(job.backend(), best.coefficients.row_range(first, outputs).diagonal());
      result.subtracts_forests = moments_of(own.values).mean < 0;
    }
    for (Index at = 0; at < layer.groups[group]->width(); ++at)
      features.emplace_back(first + at, gain);
  }
  if (!setting.logistic) return result;
  const HostMatrix mode = class_form(best.mode.coefficients, shaping.classes);
  result.mode = {std::ssize(features), mode.cols};
  for (Index col = 0; col < mode.cols; ++col) {
    for (Index at = 0; const auto& [place, gain] : features)
      result.mode(at++, col) = mode(place, col) / gain;
  }
  return result;
}

}  // namespace gprelm::detail
