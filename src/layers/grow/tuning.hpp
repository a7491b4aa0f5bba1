// Every number that steers the growth of a layer. None follows from theory, and a change to any of
// them changes default fits: judge it on many tables, with bench/compare.py.
#pragma once

#include <array>

#include "gprelm/view.hpp"

namespace gprelm::detail {

/// A node's *steepness* is the deviation of its pre-activation over the rows. Below 1 a node is
/// nearly linear there, and above 10 nearly a step.
struct GrowthTuning {
  // The rows.

  /// Growth sees no more shaping rows than this, so that its cost stops rising with N. It is twelve
  /// rows for each node of the largest layer.
  Index most_shaping_rows = 24576;
  /// The held-out rows stop the growth and calibrate the intervals. On a small table each is a row
  /// lost to shaping, so they are at most this fraction.
  double most_held_out_fraction = 0.2;
  /// So many measure a 95% interval's coverage to about a third of a point.
  Index most_held_out_rows = 4096;
  /// Fewer distinct inputs could judge nothing. No row is then held out, and no node selected.
  Index fewest_held_out_inputs = 32;
  /// Inputs that so many distinct rows have, and 1% of the sample, are held out row by row.
  Index fewest_common_input_rows = 16;

  // The layer's size.

  /// The first nodes are not selected, so even a small table can have this many without
  /// overfitting.
  Index most_first_nodes = 256;
  /// The fit's time and the model's size grow as the square of this.
  Index most_nodes = 2048;
  /// With this many nodes for each row, a layer can pass through all its rows with room to spare.
  Index most_nodes_per_row = 2;
  /// Nodes are chosen against a fit that is one round old. At two rounds for each doubling, all the
  /// refits together cost about as much as one fit at the final size.
  double rounds_per_doubling = 2;

  // The first nodes.

  /// About twenty pilot fits choose them, so those take only this many rows.
  Index pilot_rows = 4096;
  /// The first pilot fits try these, from nearly linear to nearly a step.
  std::array<double, 6> pilot_steepnesses{0.25, 0.5, 1, 2, 4, 8};
  /// Where the first search for the noise starts: mid-way through what the plain route allows for
  /// noisy data. See `NoiseSearch`.
  int pilot_exponent = -12;
  /// A better metric gives a better fit, whose gradients give a better metric. Each round costs
  /// three pilot fits.
  int metric_rounds = 3;
  /// A new metric shifts the best steepness, so each round also tries it up and down by this
  /// factor.
  double steepness_step = 1.5;
  /// Each node's steepness is scattered, with this deviation of its logarithm, so that a layer has
  /// both broad and sharp nodes.
  double steepness_scatter = 0.5;
  /// Many targets are sums of effects of single inputs. So the last round also tries a layer in
  /// which this fraction of the nodes see one input each.
  double single_input_fraction = 0.4;
  /// In one dimension the rows lie densely, and can support nodes that are this much steeper.
  double single_input_steepening = 4;

  // The metric.

  /// The gradients' outer product is noisy. With this many rows for each input, or fewer, only its
  /// diagonal is used.
  double rows_per_input_for_matrix = 30;
  /// With this many or fewer, not even that: the metric is the identity.
  double rows_per_input_for_diagonal = 3;
  /// A direction is stretched by its mean squared gradient to this power. At 0.5 it would follow
  /// the gradients' size in full, and so would follow a pilot fit's mistakes in full too.
  double metric_power = 0.4;
  /// Added before that power, so that a direction which one pilot fit missed can still be found.
  double metric_floor = 1e-4;
  /// With more inputs than this, as many rows estimate a steepness well enough, and far more
  /// cheaply than all.
  Index covariance_rows = 256;
  /// Bounds a node's weights along directions in which the rows do not vary.
  double covariance_ridge = 1e-4;

  // Candidates.

  /// So many are scored for each node that is added. More give better nodes, at a cost in
  /// proportion.
  Index candidates_per_node = 24;
  /// With very many inputs there are fewer, so that a round draws no more weights than this.
  Index most_candidate_values = Index{1} << 25;
  /// See `Selector`. So many give a candidate's score to about a third, which serves to rank it.
  Index probes = 16;
  /// A candidate is placed on the worst-fitted of 1, 2, 4, ... random rows, in so many sizes. Some
  /// thus go anywhere, and others to where the error is largest.
  Index anchor_tournament_sizes = 6;
  /// A partner or a pivot is the best of this many random rows. That is good enough, at a cost that
  /// does not grow with the table.
  int tournament_rows = 16;
  /// A sparse candidate has this many inputs: enough for an interaction, and few enough to be hit
  /// by chance.
  int sparse_inputs = 3;
  /// The first nodes already cover broad trends, so a candidate has at least this fraction of their
  /// steepness.
  double gentlest_fraction = 0.3;
  /// A random direction is never exactly right, so a sharp edge along it would only fit noise.
  double steepest_oblique = 30;
  /// Along one input, or between two rows, a true threshold is likely, and needs a sharp edge.
  double steepest = 500;
  /// A candidate between two rows rises by about this much in its pre-activation from one to the
  /// other, which takes its output from 0.12 to 0.88.
  double rise_between_rows = 4;
  /// A mutant is a small change to a node that has proved useful. These are the sizes of its tilt,
  /// of its shift, and of the change in the logarithm of its steepness.
  double mutant_tilt = 0.3;
  double mutant_shift = 0.5;
  double mutant_zoom = 0.3;
  /// How often a mutant keeps to its parent's inputs, so that sparse nodes are refined as well as
  /// widened.
  double mutant_stays_sparse = 0.5;

  // When to stop. The loss is the mean squared error on the held-out rows.

  /// A smaller relative gain is not worth a larger model.
  double least_relative_gain = 0.003;
  /// Selection costs calibration rows, so it must beat the first nodes by this many standard errors
  /// more.
  double margin_over_first = 0.25;
  /// After that, more nodes get the benefit of the doubt, for the final fit has more rows to
  /// support them: the margin over the best layer so far is negative.
  double margin_over_best = -0.75;
  /// One round can fail by chance, so growth ends only when this many in a row have.
  int patience = 3;
  /// At this loss the error is a thousandth of the target's deviation, and growth ends.
  double negligible_loss = 1e-6;
  /// Classes that are told apart gain nothing from a closer fit to their one-hot outputs. So once
  /// nodes have become costly, a far larger loss ends it.
  double negligible_class_loss = 0.01;
  Index costly_nodes = 1024;

  // Beside trees, whose loss is the *rival*. The budget of nodes follows the gain.

  /// The first round of selection always runs, for the first nodes say little of what it will gain.
  Index fewest_rival_nodes = 300;
  /// Growth ends if so many more rounds like the last would not match the rival.
  double rounds_to_catch_up = 2;
  /// It also ends at a round that leaves this fraction of the loss, unless the loss is already
  /// below that fraction of the rival.
  double crawling_rate = 0.99;
  double far_ahead_fraction = 0.7;
};

inline constexpr GrowthTuning tuning{};

}  // namespace gprelm::detail
