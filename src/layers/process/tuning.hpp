// Every number that steers the choice of an exact process. A change to any of them changes default
// fits: judge it with bench/surrogates.py and bench/compare.py.
#pragma once

#include <array>

#include "gprelm/view.hpp"

namespace gprelm::detail {

/// Inputs are standardised, and a noise is a variance relative to the kernel's.
struct ProcessTuning {
  // Size.

  /// The most nodes. A step of the search costs the cube of this.
  Index most_rows = 1024;
  /// The fewest nodes of a model whose later rows have outgrown those that it keeps.
  Index standing_nodes = 512;
  /// Each stage of the search starts where the last one ended, on so many rows. A large table
  /// mostly pays only for the first or the second.
  std::array<Index, 3> stage_rows{160, 400, 1024};
  /// Fewer distinct inputs cannot tell a length scale from the noise.
  Index fewest_rows = 4;
  /// No more length scales than this could be learnt from the rows that the search sees.
  Index most_inputs = 128;
  /// The search sees so many random mixtures of more targets.
  Index most_outputs = 8;
  /// An input with a value this far out keeps its tails drawn in, as for the other nodes.
  double farthest_plain_input = 5;

  // The priors of the settings, which matter only where rows are few.

  /// A typical length scale, over the square root of the number of inputs.
  double usual_length = 1.5;
  /// The deviations of the length scales' logarithms: the part that they share, and each one's own.
  double shared_deviation = 1.5;
  double own_deviation = 1.5;
  /// With fewer rows for each input, the second shrinks in proportion. Otherwise the search would
  /// find some inputs that explain the rows by chance.
  double rows_per_length = 2;
  /// Small designs mostly come from simulators. So each factor of e less noise gains this much log
  /// likelihood, which decides only where the rows cannot.
  double noise_preference = 0.1;
  /// The Gaussian kernel is overconfident where it is wrong, so it must win by this much, and then
  /// counts as so many more fitted settings.
  double gaussian_handicap = 3;
  double gaussian_settings = 2;
  /// The variance of the constant that is added to the kernel. It is that of a ridge group's.
  double constant = 0.5;

  // The bounds of the settings.

  /// Rounding errors in the kernel matrix would spoil a solve at a smaller noise.
  double least_noise = 0x1p-36;
  double most_noise = 0x1p6;
  /// The noise is also at least this fraction of any row's leave-one-out variance, so that rounding
  /// does not hide the row's leave-one-out residual.
  double least_noise_fraction = 0x1p-26;
  double shortest_length = 0x1p-8;
  double longest_length = 0x1p12;

  // The search.

  int most_steps = 30;
  /// It ends at a step that gains less log likelihood than this, for each hundred rows.
  double least_step_gain = 0.02;
  /// A kernel that is this far behind, for each row, does not go on to the next stage.
  double hopeless_loss = 0.1;
  /// The settings' logarithms are rounded to this, so that rounding errors do not show in a model.
  double grid = 1.0 / 16;

  // Beside the other nodes. A loss is a mean squared leave-one-out error over the targets'
  // variance.

  /// At this loss the others are not even grown, for their own growth would end there.
  double negligible_loss = 1e-6;
  /// Fewer rows could not show that the others predict better.
  Index fewest_rival_rows = 24;
  /// A table with up to so many rows for each node gets a trial even if noise is all of its error.
  double hopeful_ratio = 4;
  /// On the smallest tables, choosing more first nodes than this would be most of a fit's time.
  Index rival_nodes_per_row = 3;
  /// The process's share of the prior variance, in the blends that are tried.
  std::array<double, 4> shares{1.0 / 16, 0.5, 1 - 1.0 / 16, 1 - 1.0 / 256};
  /// Where the noise is at least this fraction of the loss, some ridge nodes stay for the noise
  /// model.
  double noisy_fraction = 0.25;
  /// Otherwise a blend must beat the process alone by so many standard errors.
  double blend_margin = 0.5;
};

inline constexpr ProcessTuning process_tuning{};

}  // namespace gprelm::detail
