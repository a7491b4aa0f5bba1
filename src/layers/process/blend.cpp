#include "layers/process/blend.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "features/feature_map.hpp"
#include "layers/process/tuning.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {
namespace {

Array rival_covariance(Backend& cpu, const Sample& rows, const Rival& rival, double noise) {
  const Network network = rival.network.with_targets({});
  const Array room = make_array(cpu, Block::room(FeatureMap::fill_height(network), rows.size()), 1);
  Block block{cpu, rows.size(), room.data};
  FeatureMap(cpu, network).fill({.x = rival.rows.x.table()}, block);
  Array matrix = zeros(cpu, rows.size(), rows.size());
  cpu.syrk(Op::transposed, block.phi, 0, matrix);
  for (Index row = 0; row < rows.size(); ++row) {
    matrix(row, row) += noise / std::max(rows.weights[row], 1e-100);
  }
  return matrix;
}

struct Verdict {
  double loss = HUGE_VAL;            ///< The logarithm of the judges' mean squared error.
  double variance = 1;               ///< See `RowGaussian::variance`.
  std::vector<double> row_losses{};  ///< Each judge's part of the error, relative to the mean.
};

Verdict judge(Backend& cpu, const Array& covariance, const Sample& rows, Index judges) {
  const std::optional<RowGaussian> gaussian = RowGaussian::of(cpu, covariance, rows.y.view());
  if (!gaussian) return {};
  const HostMatrix residuals = gaussian->leave_out(cpu).residuals;
  const auto weights = std::span(rows.weights).first(static_cast<std::size_t>(judges));
  Verdict verdict{std::log(mean_square(residuals, weights)),
                  gaussian->variance(static_cast<double>(rows.size())),
                  std::vector<double>(weights.size())};
  for (Index output = 0; output < residuals.rows; ++output) {
    std::vector<double> squares(weights.size());
    for (Index row = 0; row < judges; ++row) {
      squares[row] = weights[row] * residuals(output, row) * residuals(output, row);
    }
    const double total = (moments_of(squares).mean + 1e-100) * static_cast<double>(residuals.rows);
    for (Index row = 0; row < judges; ++row) verdict.row_losses[row] += squares[row] / total;
  }
  return verdict;
}

}  // namespace

Blend choose_blend(Job& job, const Sample& rows, Index judges, const FoundProcess& process,
                   const Rival& rival) {
  Backend& cpu = job.cpu();
  const double rival_noise =
      std::max(rival.noise, process_tuning.least_noise * rival.network.row_trace());
  const Array own = process_covariance(cpu, rows, process.settings);
  const Array other = rival_covariance(cpu, rows, rival, rival_noise);
  const Verdict without = judge(cpu, clone(cpu, other), rows, judges);
  Verdict alone = judge(cpu, clone(cpu, own), rows, judges);
  // The judges had a part in the process's settings, which flatters it: by Akaike's amount for
  // those that were fitted, and more if the search picked a few inputs out of many.
  const double flattery =
      2 * (process.fitted_settings + 2 * process.surprise) / static_cast<double>(rows.size());
  alone.loss += flattery;
  if (alone.loss == HUGE_VAL) return {};
  if (without.loss == HUGE_VAL) return {1};

  Blend best;
  Verdict least;
  for (const double share : process_tuning.shares) {
    report_progress("weighing", 0, 1);
    const double squared_gain = share * alone.variance / ((1 - share) * without.variance);
    const double gain =
        std::exp2(std::round(4 * std::log2(clip(squared_gain, 0x1p-40, 0x1p40))) / 8);
    const Array sum = clone(cpu, other);
    cpu.add(gain * gain, Op::plain, own, 1, sum);
    Verdict verdict = judge(cpu, sum, rows, judges);
    verdict.loss += share * flattery;
    if (!(verdict.loss < least.loss)) continue;
    best = {share, gain, rival_noise + gain * gain * std::exp(process.settings.logs.back())};
    least = std::move(verdict);
  }
  // Where the loss is negligible, the noise is only its own lower bound.
  const bool noisy =
      process.noise_variance > process_tuning.noisy_fraction * process.squared_error &&
      process.squared_error > process_tuning.negligible_loss * process.target_variance;
  if (!noisy &&
      alone.loss < least.loss + process_tuning.blend_margin *
                                    paired_standard_error(alone.row_losses, least.row_losses)) {
    best = {1};
    least = alone;
  }
  // Sigmoids alone are far too sure of themselves between a few rows, so there the process stays.
  if (!rival.has_held_out && least.loss < HUGE_VAL) return best;
  // With a node on every row it gets the benefit of the doubt, for its variance is the better one.
  // That passes to the rival as the rows outgrow the nodes.
  const double doubt = paired_standard_error(least.row_losses, without.row_losses) *
                       std::max(1 - std::log2(rival.row_ratio), -1.0);
  const double bar =
      std::min(without.loss, std::log(rival.squared_error.value_or(HUGE_VAL))) + doubt;
  return least.loss < bar ? best : Blend{};
}

}  // namespace gprelm::detail
