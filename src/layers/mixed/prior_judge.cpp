#include "layers/mixed/prior_judge.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "backend/steps.hpp"
#include "data/whole_table.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {
namespace {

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

class GaussianJudge final : public PriorJudge {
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
    trial.coefficients = coefficients;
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

class LogisticJudge final : public PriorJudge {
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

}  // namespace

std::unique_ptr<PriorJudge> make_judge(Job& job, const ShapingRows& shaping, const Network& network,
                                       const PriorSetting& setting, double least_precision) {
  if (setting.logistic)
    return std::make_unique<LogisticJudge>(job, shaping, network, setting, least_precision);
  return std::make_unique<GaussianJudge>(job, shaping, network, setting.fast, least_precision);
}

}  // namespace gprelm::detail
