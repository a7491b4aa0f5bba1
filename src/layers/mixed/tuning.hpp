// Every number that steers effects, boxes, local nodes and their priors. None follows from theory,
// and a change to any of them changes default fits: judge it on many tables, with bench/compare.py.
// On a small table another seed alone moves the loss by a few percent.
#pragma once

#include <array>

#include "gprelm/view.hpp"

namespace gprelm::detail {

struct MixingTuning {
  // Outputs.

  /// Trees, and a logistic model's ridge nodes, are chosen for at most so many mixtures of the
  /// outputs.
  Index most_outputs = 32;
  /// The same for effects, each of which is one more input.
  Index most_effect_outputs = 8;

  // Categories.

  /// The rows from which the effects of many categories are learnt.
  Index effect_rows = Index{1} << 18;
  /// From so many rows a category is common, and from so many observations one whose inputs recur
  /// keeps its effect. See `EffectTable::keep_own_folds`.
  double common_category_rows = 64;
  double fewest_recurring_rows = 3.5;
  /// The most categories that get indicators where the inputs recur; see `inputs_recur`.
  Index most_recurring_indicators = 1024;
  /// Only the columns whose own effects are strongest are combined, for the pairs grow as their
  /// square.
  Index most_combined_columns = 12;
  Index most_combinations = 12;
  /// A combination must lower the squared error by this many rows' worth, which is four standard
  /// errors, and by this fraction.
  double combination_margin = 16;
  double least_combination_gain = 0.001;

  // Trees.

  /// An input has a bin for so many rows, but 32 to 256 in all.
  Index rows_per_bin = 16;
  /// Each tree sees random parts of the rows and inputs, so that the trees' errors differ.
  double row_fraction = 0.8;
  double input_fraction = 0.7;
  /// For the same reason, each input's gain is raised by a random fraction up to this.
  double gain_scatter = 0.3;
  /// Added to a leaf's curvature. A rare class has little, so more than this would stifle its
  /// leaves.
  double leaf_ridge = 0.5;
  /// A box that bounds more inputs holds next to no rows.
  Index most_box_inputs = 6;
  /// Boosting stops after as many trees without gain as make this many whole Newton steps, and
  /// this fraction of its best number more.
  double patience_steps = 1.5;
  double patience_fraction = 0.15;

  // Screening.

  /// Among fewer inputs the ridge nodes' metric, and the trees, find the useful ones unaided.
  Index fewest_screened_inputs = 16;
  Index screening_leaves = 16;
  double screening_rate = 0.15;
  Index screening_trees = 64;
  /// A dropped input is lost to all later rows, so a cut must lower the loss by this fraction.
  double screening_gain = 0.03;
  /// Trees lose little to useless inputs. So a cut that does them no harm is also taken if it
  /// leaves this
  /// fraction of the error of a few ridge nodes.
  double screening_ridge_fraction = 0.8;
  /// The halving ends once the loss is this many times the best.
  double screening_harm = 1.25;
  /// One fit is *clearly* better than another if the held-out rows show it by so many standard
  /// errors.
  double clear_margin = 2.5;

  // The search for boxes.

  /// Shallow trees find the effects of single inputs, and deep ones their interactions.
  std::array<Index, 2> search_leaves{6, 20};
  /// Twice as few for more than four outputs, where a tree costs more.
  std::array<Index, 2> search_trees{360, 240};
  /// Above so many rows, noise is less of a danger than running out of trees. So trees get a higher
  /// rate, and forests more leaves.
  Index many_rows = 8000;
  double search_rate = 0.1;
  double search_rate_for_many = 0.15;
  /// The forests hold the small boxes. These are for the posterior to weigh one by one, which is
  /// how rows beyond the sample, and updates, can still move the steps.
  Index most_boxes = 512;
  /// A box's prior deviation is its boosted step to this power: less than 1, for the step is noisy.
  double box_gain_power = 0.7;

  // Forests.

  Index most_forest_rows = Index{1} << 16;
  /// Each sees five sixths of the rows. It must divide `effect_hash::folds`.
  Index forests = 6;
  /// A tree's leaves: where the search's shallow trees did best, where its deep ones did, and where
  /// those had many rows. A third of the forests get half as many, and a third twice as many.
  std::array<Index, 3> forest_leaves{8, 24, 40};
  /// A forest gets as many trees as take about this many steps of a histogram, within these bounds.
  double forest_work = 8e8;
  double fewest_forest_trees = 96;
  double most_forest_trees = 600;
  /// Its rate is that at which those trees would go this many times as far as the search's did. The
  /// mean of several forests can go further than one.
  double forest_reach = 1.7;
  double least_forest_rate = 0.02;
  double most_forest_rate = 0.25;

  // Local nodes.

  /// Their whitening costs the square of this for every row.
  Index most_centres = 768;
  /// The inputs that gained less than these would hardly move a distance.
  Index most_axes = 48;
  Index knots = 33;
  /// The kernel falls to 1/e over this distance. Two random rows lie about 1.4 apart.
  double local_length = 1.5;

  // The priors. An exponent is the base-2 logarithm of the noise's variance over a prior's.

  /// Ridge nodes whose squared error is clearly below this fraction of the trees' show a smooth
  /// target, for which no trees are grown.
  double smooth_fraction = 0.92;
  /// The constant and the forests fit no row better than a new one, so their priors are just wide.
  double constant_exponent = -3;
  double forest_exponent = 0;
  /// Where the searches start. For a Gaussian likelihood the first two are relative to the
  /// trees' squared error, and the ridge nodes' to their noise when alone.
  struct Start {
    double box;
    double local;
    double ridge;
    double least_ridge;
  };
  Start gaussian_start{8, 3, 4, -12};
  Start logistic_start{4, 0, 2, -6};
  /// Below this the sample's Gram matrix would need the stable route.
  double least_exponent = -16;
  /// Ridge nodes that do not help stay for the noise model, with this exponent.
  double idle_ridge_exponent = 6;
  /// A step of the search must lower the loss by this fraction. One that widens a prior must also
  /// gain a standard error, or a few held-out rows would decide it by chance.
  double least_prior_gain = 5e-4;
  double widening_margin = 1;
  /// A group is kept if it lowers the loss by this fraction and so many standard errors.
  double least_group_gain = 0.001;
  double group_margin = 0.5;
  /// Moving an exponent by d from its start counts as this times d^2 more loss in one held-out row.
  double exponent_pull = 0.1;
};

inline constexpr MixingTuning mixing{};

}  // namespace gprelm::detail
