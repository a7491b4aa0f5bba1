#include "layers/mixed/mixed_layer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/limits.hpp"
#include "features/local_group.hpp"
#include "features/ridge_group.hpp"
#include "layers/grow/tuning.hpp"
#include "layers/mixed/forests.hpp"
#include "layers/mixed/tuning.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

const MixingTuning::Start& start_for(bool logistic) {
  return logistic ? mixing.logistic_start : mixing.gaussian_start;
}

/// How many nodes of each kind a layer is offered. `boxes` counts the constant, but not the
/// forests.
struct Budget {
  Index ridges = 0;
  Index boxes = 0;
  Index centres = 0;
};

class Mixer {
 public:
  Mixer(Job& job, const Survey& survey, const MixingOptions& options, Network& network)
      : job_(job),
        survey_(survey),
        options_(options),
        seed_(options.growth.seed),
        network_(network),
        shaping_(shaping_rows(job, survey, network, survey.held_out, options.logistic, seed_)),
        search_(std::in_place, job, shaping_, seed_) {}

  MixedLayer run() && {
    screen();
    found_ = search_->find_boxes();
    const std::vector<double> errors = search_->squared_errors(found_, true);
    grow_ridges(std::accumulate(errors.begin(), errors.end(), 0.0) /
                static_cast<double>(errors.size()));
    const bool smooth = clearly_lower(result_.ridges.held_errors, errors, mixing.smooth_fraction);
    if (smooth && !options_.logistic) return std::move(result_);

    const std::optional<Index> fixed = options_.growth.nodes;
    std::optional<WeighedLayer> alone;
    if (fixed && allows(NodeKind::ridge)) {
      // Other kinds would take the place of ridge nodes, so they must beat them.
      alone = weigh({.ridges = *fixed});
      if (smooth || shaping_.compressed) return std::move(*this).with(std::move(*alone));
    }
    const Network before = network_;
    // Mixtures of the classes' indicators say too little of each logit to repay a forest.
    if (!smooth && !shaping_.compressed && allows(NodeKind::box)) add_forests();
    const auto weigh_all = [&] {
      return weigh(fixed ? fixed_budget(*fixed) : free_budget(smooth));
    };
    WeighedLayer mixed = weigh_all();
    // A held-out row's target is in the forests that its neighbours get. A fit that subtracts those
    // can read it back, and so looks better on the held-out rows than it will on new ones.
    if (mixed.subtracts_forests) {
      forests_.reset();
      network_ = before;
      shaping_ = shaping_rows(job_, survey_, network_, survey_.held_out, options_.logistic, seed_);
      mixed = weigh_all();
    }
    if (!alone || mixed.loss < alone->loss - mixing.least_group_gain)
      return std::move(*this).with(std::move(mixed));
    network_ = before;
    return std::move(*this).with(std::move(*alone));
  }

 private:
  [[nodiscard]] bool allows(NodeKind kind) const {
    return std::ranges::count(options_.kinds, kind) > 0;
  }

  /// Under a Gaussian likelihood, ridge nodes alone are better left to the marginal likelihood.
  MixedLayer with(WeighedLayer weighed) && {
    const HiddenLayer& layer = weighed.layer;
    const bool only_constant = layer.size() <= layer.size(NodeKind::ridge) + 1;
    if (only_constant && !options_.logistic && allows(NodeKind::ridge)) return std::move(result_);
    result_.weighed = std::move(weighed);
    result_.selected = true;
    return std::move(result_);
  }

  /// Trees overlook many weak inputs that add up, so a cut must not harm the ridge nodes either.
  void screen() {
    const auto [useful, clear] = search_->useful_inputs();
    if (useful.size() == network_.inputs.size()) return;
    ShapingRows cut = shaping_.with_inputs(useful);
    const double fraction = clear ? 1 : mixing.screening_ridge_fraction;
    if (pilot_loss(job_, cut, seed_) > fraction * pilot_loss(job_, shaping_, seed_)) return;
    shaping_ = std::move(cut);
    search_.emplace(job_, shaping_, seed_);
    std::vector<Term> kept;
    kept.reserve(useful.size());
    for (const Index input : useful) kept.push_back(network_.inputs[input]);
    network_.inputs = std::move(kept);
    result_.selected = true;
  }

  void grow_ridges(double rival_loss) {
    if (!allows(NodeKind::ridge)) {
      // A node of zeros gives only the constant feature, on which the noise model is built.
      result_.ridges.nodes = {shaping_.rows.x.rows + 1, options_.growth.nodes.value_or(1)};
      return;
    }
    GrowthOptions options = options_.growth;
    options.rival_loss = rival_loss;
    result_.ridges = grow(job_, shaping_, options);
    result_.selected = result_.selected || result_.ridges.selected;
  }

  /// Forests need each row's fold, which becomes the last input.
  void add_forests() {
    // They give a node for each output, and a small budget has no room for those.
    if (options_.growth.nodes.value_or(most_nodes) < 8 * found_.fitted.rows) return;
    Network with_fold = network_;
    with_fold.inputs.push_back(with_fold.effects.add_fold_table());
    const Index most_rows =
        std::min(mixing.most_forest_rows, (Index{1} << 24) / std::ssize(with_fold.inputs));
    const Sample given = survey_.largest_sample().first(std::max(most_rows, survey_.sample.size()));
    forests_ =
        learn_forests(job_, shaping_form(job_, survey_, with_fold, given, options_.logistic, seed_),
                      shaping_.has_indicators(), found_.plan, seed_);
    if (!forests_) return;
    network_ = std::move(with_fold);
    shaping_ = shaping_rows(job_, survey_, network_, survey_.held_out, options_.logistic, seed_);
  }

  /// Targets that were left unscaled may lie many deviations from 0, and the constant must reach
  /// them.
  [[nodiscard]] double constant_exponent() const {
    double farthest = 1;
    for (std::size_t at = 0; at < survey_.targets.size() && shaping_.classes == 0; ++at) {
      const Moments& target = survey_.targets[at];
      farthest = std::max(farthest, std::abs(target.mean - survey_.schema.targets[at].offset) /
                                        (deviation(target) + 1e-300));
    }
    return mixing.constant_exponent - 2 * std::ilogb(std::min(farthest, 0x1p20));
  }

  [[nodiscard]] Index most_boxes() const {
    return allows(NodeKind::box) ? std::ssize(found_.boxes) + 1 : 0;
  }
  [[nodiscard]] Index most_centres() const {
    return allows(NodeKind::local) && !found_.boxes.empty() ? shaping_.rows.size() / 2 : 0;
  }

  [[nodiscard]] Budget free_budget(bool smooth) const {
    Budget budget{result_.ridges.nodes.cols,
                  std::min({most_boxes(), smooth ? 1 : mixing.most_boxes, shaping_.rows.size()}),
                  std::min(most_centres(), mixing.most_centres)};
    const auto fits = [&] {
      const Index nodes = budget.ridges + budget.boxes + budget.centres;
      return job_.has_room(primal_values(nodes, shaping_.rows.x.rows, shaping_.rows.y.rows) +
                           static_cast<double>(nodes * shaping_.held.size()));
    };
    while (budget.boxes + budget.centres > 2 && !fits()) {
      budget = {budget.ridges, ceil_div(budget.boxes, 2), budget.centres / 2};
      job_.warn("memory limited the number of box and local nodes");
    }
    return budget;
  }

  /// Of so many nodes in all. What the other kinds cannot fill goes to ridge nodes.
  [[nodiscard]] Budget fixed_budget(Index nodes) const {
    nodes -= forests_ ? forests_->values.rows : 0;
    const Index others = allows(NodeKind::ridge) ? nodes * 3 / 4 : nodes - 1;
    const Index centres = std::min(
        {most_centres(), most_boxes() > 0 ? others / 2 : others, LocalGroup::most_centres});
    const Index boxes = std::min(most_boxes(), others - centres);
    return {nodes - boxes - centres, boxes, centres};
  }

  /// Growth only appends, so its first nodes are a layer too. They ignore the fold.
  [[nodiscard]] GroupProposal ridge_proposal(Index count) const {
    const ConstMatrix grown = std::as_const(result_.ridges.nodes).view().col_range(0, count);
    GroupProposal proposal = propose_ridges(
        shaping_, ridges_with_more_inputs(grown, shaping_.rows.x.rows + 1 - grown.rows),
        result_.ridges.exponent, options_.logistic);
    if (!allows(NodeKind::ridge)) return {proposal.make, constant_exponent(), false};
    proposal.optional = forests_ && !options_.growth.nodes;
    return proposal;
  }

  WeighedLayer weigh(const Budget& budget) {
    const bool logistic = options_.logistic;
    const bool optional = !options_.growth.nodes;
    // The noise is about what the trees leave, and for logits it is 1.
    const double noise =
        logistic ? 0
                 : std::round(std::log2(found_.held_loss / static_cast<double>(found_.fitted.rows) +
                                        1e-6));
    std::vector<GroupProposal> groups{ridge_proposal(budget.ridges)};
    if (budget.boxes > 0) groups.push_back({constant_node(), constant_exponent(), false});
    // Held-out rows see one forest each, and so underrate the mean of all. It is never left out.
    if (forests_)
      groups.push_back({[&](double gain) { return std::make_shared<TreeGroup>(*forests_, gain); },
                        mixing.forest_exponent, false});
    if (budget.boxes > 1) {
      groups.push_back({box_nodes(found_, search_->bins(), budget.boxes - 1),
                        noise + start_for(logistic).box, true, optional && !forests_});
    }
    if (budget.centres > 0) {
      groups.push_back({local_nodes(job_.threads(), shaping_.rows, found_.input_gains,
                                    search_->squared_errors(found_, false), budget.centres, seed_),
                        noise + start_for(logistic).local, true, optional});
    }
    const bool probabilities = shaping_.has_indicators() && found_.fitted.rows == shaping_.classes;
    return weigh_groups(
        job_, shaping_, groups,
        {logistic, options_.growth.fast, probabilities ? found_.fitted.view() : Matrix{}});
  }

  Job& job_;
  const Survey& survey_;
  const MixingOptions& options_;
  std::uint64_t seed_;
  Network& network_;
  ShapingRows shaping_;
  std::optional<BoxSearch> search_;
  FoundBoxes found_;
  std::optional<TreeGroup::Forests> forests_;
  MixedLayer result_;
};

}  // namespace

GroupProposal propose_ridges(const ShapingRows& shaping, std::shared_ptr<const NodeGroup> group,
                             std::optional<int> exponent, bool logistic) {
  const double alone =
      exponent.value_or(tuning.pilot_exponent) + std::round(std::log2(shaping.rows.total_weight()));
  const MixingTuning::Start& start = start_for(logistic);
  // With few rows for each of many classes, a narrow prior leaves all the probabilities even, and
  // the search would find no slope to follow.
  const double first =
      shaping.compressed ? start.least_ridge : std::max(alone + start.ridge, start.least_ridge);
  return {[group = std::move(group)](double /*gain*/) { return group; }, first};
}

MixedLayer grow_mixed(Job& job, const Survey& survey, const MixingOptions& options,
                      Network& network) {
  return Mixer(job, survey, options, network).run();
}

}  // namespace gprelm::detail
