#include "layers/grow/grow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/limits.hpp"
#include "data/encoding.hpp"
#include "layers/grow/select.hpp"
#include "posterior/evaluate.hpp"
#include "posterior/primal.hpp"

namespace gprelm::detail {
namespace {

double mean(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Watches the squared errors on the held-out rows, and decides how many nodes to keep.
class EarlyStopping {
 public:
  explicit EarlyStopping(const ShapingRows& shaping)
      : held_(shaping.held),
        classes_(shaping.has_indicators()),
        apart_(shaping.has_several_targets()) {}

  /// Whether this layer is the best so far. The first one is.
  bool accepts(Job& job, const HostMatrix& nodes, const Posterior& posterior) {
    const HostMatrix errors = squared_errors(job, nodes, posterior);
    const bool first = first_errors_.values.empty();
    if (first) first_errors_ = lowest_errors_ = errors;
    // Each target counts by its relative error, so that a noisy one does not hide a precise one's
    // gains.
    Vector weights(static_cast<std::size_t>(errors.rows), 1);
    for (Index output = 0; output < errors.rows && apart_; ++output) {
      const auto mean_of = [&](const HostMatrix& each) {
        return summarise(each.table(), {}, output, 0, each.cols, 1).mean;
      };
      weights[output] =
          1 / (std::sqrt(mean_of(errors) * mean_of(lowest_errors_)) + tuning.negligible_loss);
    }
    const Vector loss = summed(errors, weights);
    const Vector lowest = summed(lowest_errors_, weights);
    const bool good =
        first || (beats(loss, summed(first_errors_, weights), tuning.margin_over_first) &&
                  beats(loss, lowest, tuning.margin_over_best));
    misses_ = good ? 0 : misses_ + 1;
    previous_loss_ = first ? 0 : lowest_loss();
    if (mean(loss) < mean(lowest)) lowest_errors_ = errors;
    const double enough = classes_ && nodes.cols >= tuning.costly_nodes
                              ? tuning.negligible_class_loss
                              : tuning.negligible_loss;
    finished_ = !first && (misses_ == tuning.patience || mean_loss(errors) < enough);
    improving_ = !first && good;
    return good;
  }

  /// Ends the growth unless, at its present rate, the layer will come near a rival's loss.
  void compare(double rival, Index nodes) {
    if (apart_ || nodes < tuning.fewest_rival_nodes) return;
    const double rate = previous_loss_ > 0 ? lowest_loss() / previous_loss_ : 1;
    const bool behind = lowest_loss() * std::pow(rate, tuning.rounds_to_catch_up) > rival;
    const bool crawling =
        rate > tuning.crawling_rate && lowest_loss() > tuning.far_ahead_fraction * rival;
    if (!behind && !crawling) return;
    finished_ = true;
    improving_ = false;
  }

  [[nodiscard]] double lowest_loss() const { return mean_loss(lowest_errors_); }
  [[nodiscard]] Vector lowest_errors() const {
    return summed(lowest_errors_, Vector(static_cast<std::size_t>(lowest_errors_.rows), 1));
  }
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] bool improving() const { return improving_; }

 private:
  static double mean_loss(const HostMatrix& errors) {
    return std::accumulate(errors.values.begin(), errors.values.end(), 0.0) /
           static_cast<double>(std::max<Index>(errors.cols, 1));
  }

  static Vector summed(const HostMatrix& errors, const Vector& weights) {
    Vector loss(static_cast<std::size_t>(errors.cols));
    for (Index row = 0; row < errors.cols; ++row) loss[row] = dot(weights, column_of(errors, row));
    return loss;
  }

  HostMatrix squared_errors(Job& job, const HostMatrix& nodes, const Posterior& posterior) const {
    const Evaluation fitted = evaluate(job, encoded_network(nodes.view(), held_.y.rows), posterior,
                                       held_.x.table(), Wanted::mean);
    HostMatrix loss(held_.y.rows, held_.size());
    for (Index row = 0; row < held_.size(); ++row) {
      for (Index output = 0; output < held_.y.rows; ++output) {
        const double value = fitted.mean(output, row);
        const double error = held_.y(output, row) - (classes_ ? clip(value, 0, 1) : value);
        loss(output, row) = error * error * held_.weights[row] / held_.counts[row];
      }
    }
    return loss;
  }

  /// Whether `loss` is lower by the least gain, and by so many standard errors of the difference.
  static bool beats(const Vector& loss, const Vector& other, double errors) {
    Vector gain(loss.size());
    std::ranges::transform(other, loss, gain.begin(), std::minus());
    const Moments moments = moments_of(gain);
    return moments.mean > tuning.least_relative_gain * mean(loss) +
                              errors * std::sqrt(moments.squared_deviations) / moments.count +
                              1e-12;
  }

  const Sample& held_;
  bool classes_;
  bool apart_;
  HostMatrix first_errors_;
  HostMatrix lowest_errors_;
  double previous_loss_ = 0;
  int misses_ = 0;
  bool finished_ = false;
  bool improving_ = false;
};

/// Growth holds several copies of a layer, which on a wide table is most of its memory.
Index most_nodes_in_memory(const Job& job, Index inputs) {
  constexpr Index fewest_nodes = 16;
  return std::max(bulk_values(inputs * most_nodes, job.memory_limit()) / inputs, fewest_nodes);
}

/// With no rows to spare for calibration, nothing may be selected: more of the first nodes' kind.
HostMatrix with_random_nodes(const FirstNodes& first, const Sample& rows,
                             const InputCovariance& covariance, Index size, std::uint64_t seed) {
  HostMatrix nodes = first.nodes;
  Random random(seed, Random::Purpose::candidates);
  while (nodes.cols < size) {
    const Vector direction = first.metric.draw(random);
    const double steepness = first.steepness * random.lognormal(tuning.steepness_scatter);
    append(nodes,
           covariance.node(direction, steepness, column_of(rows.x, random.below(rows.size()))));
  }
  return nodes;
}

}  // namespace

double pilot_loss(Job& job, const ShapingRows& shaping, std::uint64_t seed) {
  const Sample rows = shaping.rows.first(tuning.pilot_rows);
  const bool apart = shaping.has_several_targets();
  const FirstNodes first = first_nodes(
      job, rows, InputCovariance(job, rows.x),
      std::min(tuning.most_first_nodes / 2, most_nodes_in_memory(job, rows.x.rows)), apart, seed);
  EarlyStopping stopping(shaping);
  stopping.accepts(
      job, first.nodes,
      fit_sample(job, rows, {rows.y.rows, apart}, first.nodes, first.exponent, false).posterior);
  return stopping.lowest_loss();
}

Growth grow(Job& job, const ShapingRows& shaping, const GrowthOptions& options) {
  const Sample& rows = shaping.rows;
  const bool apart = shaping.has_several_targets();
  const InputCovariance covariance(job, rows.x);
  const std::optional<Index> fixed = options.nodes;
  const Index affordable = most_nodes_in_memory(job, rows.x.rows);
  if (fixed > affordable) {
    job.require_room(8.0 * static_cast<double>(*fixed * rows.x.rows),
                     fmt::format("growing {} nodes on {} inputs", *fixed, rows.x.rows),
                     "use fewer nodes, or more memory");
  }
  const Index start = fixed ? std::min(tuning.most_first_nodes, *fixed / 2 + 1)
                            : std::min(options.most_first_nodes, affordable);
  if (!fixed && start < options.most_first_nodes)
    job.warn(fmt::format("memory stopped the layer's growth at {} nodes", start));
  const FirstNodes first = first_nodes(job, rows, covariance, start, apart, options.seed);
  if (shaping.held.size() == 0) {
    return {with_random_nodes(first, rows, covariance, fixed.value_or(start), options.seed),
            first.exponent, false};
  }

  const Index wanted =
      fixed.value_or(std::clamp(tuning.most_nodes_per_row * rows.size(), start, tuning.most_nodes));
  Index most = fixed ? wanted : std::min(wanted, affordable);
  while (most > start && !job.has_room(primal_values(most, rows.x.rows, rows.y.rows))) {
    most = std::max(start, most * 7 / 8);
  }
  Selector selector(job, rows, covariance, first, apart, options.seed, options.fast);
  EarlyStopping stopping(shaping);
  Growth best{first.nodes, first.exponent};
  HostMatrix nodes = first.nodes;
  int exponent = first.exponent;
  for (int round = 1; nodes.cols < most && !stopping.finished(); ++round) {
    report_progress("growing", nodes.cols, most);
    const NoiseChoice fit = selector.fit(nodes, exponent);
    exponent = fit.exponent;
    if (!fixed && stopping.accepts(job, nodes, fit.posterior)) best = {nodes, exponent};

    if (!fixed && options.rival_loss) stopping.compare(*options.rival_loss, nodes.cols);
    if (stopping.finished()) break;
    const auto size =
        std::lround(static_cast<double>(start) * std::exp2(round / tuning.rounds_per_doubling));
    selector.extend(nodes, fit.posterior,
                    std::clamp<Index>(size, nodes.cols + 1, most) - nodes.cols);
  }
  // If the last round that was checked still helped, the one that reached the limit is kept too.
  if (fixed || stopping.improving()) best = {std::move(nodes), exponent};
  if (most < wanted && !stopping.finished()) {
    job.warn(fmt::format("memory stopped the layer's growth at {} nodes", most));
  }
  best.selected = best.nodes.cols > start;
  if (fixed && options.rival_loss)
    stopping.accepts(job, best.nodes, selector.fit(best.nodes, exponent).posterior);
  best.held_errors = stopping.lowest_errors();
  return best;
}

}  // namespace gprelm::detail
