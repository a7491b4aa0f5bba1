#include "layers/mixed/priors.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "backend/steps.hpp"
#include "base/fail.hpp"
#include "data/encoding.hpp"
#include "data/whole_table.hpp"
#include "layers/mixed/tuning.hpp"
#include "posterior/laplace.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {
namespace {

/// A group with this exponent, which no sigma can reach, is left out.
constexpr double left_out = 1e4;
/// Its features then get this precision.
constexpr double left_out_precision = 0x1p100;

struct PriorTrial {
  std::vector<double> exponents;
  /// The logarithm of the held-out rows' loss, so that a difference is a relative one.
  double loss = HUGE_VAL;
  /// Each held-out row's part of that loss, relative to the mean.
  std::vector<double> row_losses{};
  Mode mode{};
};

/// Fits the shaping rows under some prior, and judges the fit.
class Judge {
 public:
  virtual ~Judge() = default;
  /// `precisions` are the features'. Sets the trial's loss, unless the system has no solution.
  virtual void judge(const std::vector<double>& precisions, PriorTrial& trial) = 0;
};

/// The Cholesky factor of the first rows and columns of `gram` plus a diagonal. Empty if there is
/// none.
Array factor_with(Backend& backend, ConstMatrix gram, const std::vector<double>& diagonal) {
  const Index width = std::ssize(diagonal);
  const Array factor = clone(backend, gram.block(0, 0, width, width));
  backend.add(1, Op::plain, borrow(backend, {diagonal.data(), 1, width, 1}), 1, factor.diagonal());
  return backend.cholesky(factor) ? factor : Array{};
}

/// A much-repeated row would otherwise decide alone.
Sample without_repeats(Sample held) {
  std::ranges::transform(held.weights, held.counts, held.weights.begin(), std::divides());
  return held;
}

class GaussianJudge final : public Judge {
 public:
  GaussianJudge(Job& job, const ShapingRows& shaping, const Network& network, bool fast,
                double least_precision)
      : job_(job), width_(network.width()), apart_(shaping.has_several_targets()) {
    const Sample& rows = shaping.rows;
    WholeTable source(rows.rows());
    if (fast) {
      Rounding rounding = measure_rounding(job, network, rows.rows());
      for (const int bits : {12, 14, 16}) {
        rounding.bits = bits;
        const double added =
            static_cast<double>(rows.size()) * rounding.row_ridge(rounded_features(network));
        if (16 * added > least_precision) continue;
        gram_ = rounded_gram(job, network, rounding, source, rows.size()).matrix;

        break;
      }
    }
    if (gram_.empty()) {
      gram_ = zeros(job.backend(), width_ + network.outputs(), width_ + network.outputs());
      add_to_gram(job, network, source, rows.size(), gram_);
    }
    const Sample held = without_repeats(shaping.held);
    WholeTable held_source(held.rows());
    held_ = collect(job, network, held_source, held.size());
  }

  void judge(const std::vector<double>& precisions, PriorTrial& trial) override {
    Backend& backend = job_.backend();
    const Array factor = factor_with(backend, gram_, precisions);
    if (factor.empty()) return;
    const Index outputs = gram_.rows - width_;
    const Array coefficients = transposed(backend, gram_.block(width_, 0, outputs, width_));
    backend.cholesky_solve(factor, coefficients);
    const Array errors = transposed(backend, held_.row_range(width_, outputs));
    backend.gemm(-1, Op::transposed, held_.row_range(0, width_), Op::plain, coefficients, 1,
                 errors);
    std::vector<double> squares = squares_of(backend, errors);
    const auto rows = static_cast<double>(errors.rows);
    if (!apart_)
      std::ranges::fill(squares, std::accumulate(squares.begin(), squares.end(), 0.0) /
                                     static_cast<double>(outputs));
    const HostMatrix each = download(backend, errors);
    trial.loss = 0;
    trial.row_losses.resize(static_cast<std::size_t>(each.rows));
    for (Index output = 0; output < outputs; ++output) {
      const double mean = squares[output] / rows + 1e-12;
      trial.loss += std::log(mean) / static_cast<double>(outputs);
      for (Index row = 0; row < each.rows; ++row)
        trial.row_losses[row] +=
            each(row, output) * each(row, output) / mean / static_cast<double>(outputs);
    }
  }

 private:
  Job& job_;
  Index width_;
  bool apart_;  ///< Whether each output counts by its relative error.
  Array gram_;
  Array held_;
};

Moments moments_of(const std::vector<double>& values) {
  return summarise(View::row_major(values.data(), std::ssize(values), 1), {}, 0, 0,
                   std::ssize(values), 1);
}

class LogisticJudge final : public Judge {
 public:
  LogisticJudge(Job& job, const ShapingRows& shaping, const Network& network,
                const PriorSetting& setting, double least_precision)
      : job_(job),
        classes_(shaping.classes),
        least_precision_(least_precision),
        held_(without_repeats(shaping.held)),
        source_({shaping.rows.x.table(), shaping.codes.table(), shaping.rows.rows().weights}),
        held_source_({held_.x.table(), shaping.held_codes.table(), held_.rows().weights}),
        rows_(job, network, source_,
              {shaping.rows.size(), moments_of(shaping.rows.weights), setting.fast}) {
    if (held_.size() > 0)
      held_rows_.emplace(job, network, held_source_, SourceLogLoss::Setting{held_.size()});
    if (setting.probabilities.empty()) return;
    std::vector<double> sqrt_curvatures = shaping.rows.weights;
    for (Index row = 0; row < shaping.rows.size(); ++row) {
      const double squares = sum_of_squared(&setting.probabilities(0, row), classes_);
      sqrt_curvatures[row] =
          std::sqrt(sqrt_curvatures[row]) * LogLossStep::sqrt_curvature(squares, classes_);
    }
    curvature_ = rows_.curvature(sqrt_curvatures, least_precision).matrix;
  }

  void judge(const std::vector<double>& precisions, PriorTrial& trial) override {
    Backend& backend = job_.backend();
    constexpr int most_renewals = 4;
    const bool cold = trial.mode.coefficients.values.empty();
    if (cold) trial.mode.coefficients = {std::ssize(precisions), logit_columns(classes_)};
    Array factor;
    // The marginal likelihood needs the curvature at the mode. A preconditioner can do with less,
    // so it is renewed only a few times, when a search does not settle.
    const auto renews = [&] {
      return !held_rows_ || (!trial.mode.settled && renewals_++ < most_renewals);
    };
    for (int round = 0; round == 0 || (round == 1 && renews()); ++round) {
      if (round > 0 || curvature_.empty())
        curvature_ = rows_.curvature(trial.mode.coefficients, least_precision_).matrix;
      factor = factor_with(backend, curvature_, precisions);
      if (factor.empty()) return;
      const ModeSearch search{.most_passes = cold ? 14 : 8, .tolerance = 2e-3};
      trial.mode = find_mode(job_, rows_, {precisions}, to_host(backend, factor),
                             std::move(trial.mode), search);
    }
    if (held_rows_) {
      trial.row_losses = held_rows_->row_losses(trial.mode.coefficients);
      const double mean = moments_of(trial.row_losses).mean + 1e-4;
      for (double& each : trial.row_losses) each /= mean;
      trial.loss = std::log(mean);
      return;
    }
    const HostMatrix pivots = download(backend, factor.diagonal());
    double cost = trial.mode.objective;
    for (Index at = 0; at < pivots.cols; ++at) {
      cost +=
          static_cast<double>(classes_ - 1) * std::log(pivots(0, at) / std::sqrt(precisions[at]));
    }
    trial.loss = std::log(cost + 1e-4);
  }

 private:
  Job& job_;
  Index classes_;
  double least_precision_;
  Sample held_;
  WholeTable source_;
  WholeTable held_source_;
  SourceLogLoss rows_;
  std::optional<SourceLogLoss> held_rows_;
  Array curvature_;
  int renewals_ = 0;
};

/// That of the difference between two trials' losses. 0 where no rows are held out.
double standard_error(const PriorTrial& a, const PriorTrial& b) {
  if (a.row_losses.empty()) return 0;
  std::vector<double> differences(a.row_losses.size());
  std::ranges::transform(a.row_losses, b.row_losses, differences.begin(), std::minus());
  const Moments moments = moments_of(differences);
  return std::sqrt(moments.squared_deviations) / moments.count;
}

/// Walks the exponents downhill. Whole steps, each of which must gain far more than rounding errors
/// could, make every device take the same path.
class PriorSearch {
 public:
  PriorSearch(Job& job, Judge& judge, std::span<const GroupProposal> groups,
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
    job_.report("weighing nodes", 0, 1);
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
    if (!(trial.loss < best_.loss - least_gain - errors * standard_error(trial, best_)))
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
  Judge& judge_;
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
  const double least_precision = std::exp2(least_exponent);
  std::unique_ptr<Judge> judge;
  if (setting.logistic) {
    judge = std::make_unique<LogisticJudge>(job, shaping, network, setting, least_precision);
  } else {
    judge = std::make_unique<GaussianJudge>(job, shaping, network, setting.fast, least_precision);
  }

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
