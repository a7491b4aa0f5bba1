#include "fit/new_rows.hpp"

#include <algorithm>
#include <cmath>

#include "features/kernel_group.hpp"
#include "fit/precision.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/rounded_gram.hpp"

namespace gprelm::detail {

NewRows::NewRows(Job& job, const Predictor& predictor, const TrainingState& training,
                 Precision precision, Index earlier_rows, double earlier_weight)
    : job_(job),
      predictor_(predictor),
      training_(training),
      network_(predictor.network),
      fast_asked_(precision == Precision::fast),
      earlier_rows_(earlier_rows),
      earlier_weight_(earlier_weight) {
  if (precision == Precision::float64) return;
  if (!predictor.has_variance()) {
    if (fast_asked_) warn_of_pseudo_inverse(job);
  } else if (has_centres(network_)) {
    if (fast_asked_) warn_of_centres(job);
  } else if (training.gram_factor.rounded.coarsest) {
    rounding_ = *training.gram_factor.rounded.coarsest;
  } else if (fast_asked_) {
    rounding_ = measure_rounding(job, network_, training.rows.kept.rows);
    rounding_->bits = 12;
  }
}

Index NewRows::step() const {
  const auto width = static_cast<double>(network_.width());
  const auto least = static_cast<double>(32 * whitening_rows(network_.width()));
  return static_cast<Index>(std::max(least, 0x1p34 / (width * width)));
}

double NewRows::least_noise(double new_rows) const {
  if (!training_.recipe.automatic_sigma) return predictor_.posterior.noise;
  // Sigma will be chosen again, and the rows cannot be read again. Where a fit had few rows for
  // each node, more of them can make its noise very much smaller.
  const auto rows = training_.rows.count;
  const double growth = 1 + new_rows / rows;
  const bool few = training_.rows.observations < 8 * static_cast<double>(network_.nodes());
  return predictor_.posterior.noise / (few ? std::pow(growth, 1.5) : std::min(growth, 16.0));
}

std::optional<int> NewRows::choose_bits(const Moments& weights) const {
  if (!rounding_) return std::nullopt;
  // The ridge that rounding brings grows with the rows. So the bits are those that would suit all
  // the rows so far, and they may rise along the way.
  const double noise = least_noise(weights.count);
  const double trace = (earlier_weight_ + weights.count * weights.mean) * network_.row_trace();
  Problem problem{earlier_rows_ + static_cast<Index>(weights.count), trace};
  if (!training_.recipe.automatic_sigma) problem.sigma = predictor_.sigma;
  // Rows that are fitted alone, like another model's, are usually one shard of many.
  const double parts = earlier_rows_ == 0 ? 64 : 1;
  const std::optional<int> bits = bound_of(problem, network_, training_.rows.kept.rows)
                                      .choose_bits(*rounding_, noise, rounding_->bits, parts);
  if (fast_asked_) return bits.value_or(bit_choices.back());
  return noise >= std::ldexp(trace, lowest_fast_exponent) ? bits : std::nullopt;
}

void NewRows::add(const Rows& rows, const Moments& weights) {
  const std::optional<int> bits = choose_bits(weights);
  added_ += rows.x.rows;
  // All the rows seen so far count, for they are the best guess at how many are still to come.
  const double seen = std::max(static_cast<double>(added_), weights.count);
  const double flops = seen * static_cast<double>(network_.width() * network_.width());
  const double bytes =
      rows.x.device == host ? seen * static_cast<double>(8 * (rows.x.cols + rows.y.cols)) : 0;
  job_.run(bits ? Workload{0, flops, bytes} : Workload{2 * flops, 0, bytes}, [&] {
    require_primal_room(job_, network_);
    if (bits) rounding_->bits = *bits;
    if (!bits || !add_rounded(rows)) return add_stably(rows, weights);
    rounded_weight_ = weights.count * weights.mean;
  });
}

void NewRows::add_stably(const Rows& rows, const Moments& weights) {
  Backend& backend = job_.backend();
  stable_ = on_host(backend, with_rows(job_, network_, borrow(backend, stable_), rows, weights,
                                       stable_rows_ < rows.x.rows));
  stable_rows_ += rows.x.rows;
}

bool NewRows::add_rounded(const Rows& rows) {
  WholeTable source(rows);
  const Gram more = rounded_gram(job_, network_, *rounding_, source, rows.x.rows);
  if (!more.rounded.coarsest) return false;
  HostMatrix sums = download(job_.backend(), more.matrix);
  if (gram_.values.empty()) {
    rounded_ = more.rounded;
  } else {
    job_.cpu().add(1, Op::plain, gram_.view(), 1, sums.view());
    rounded_.join(more.rounded);
  }
  gram_ = std::move(sums);
  return true;
}

std::vector<GramFactor> NewRows::gram_factors() {
  std::vector<GramFactor> all;
  if (!stable_.factor.empty()) all.push_back(stable_);
  if (gram_.values.empty()) return all;
  const double trace = rounded_weight_ * network_.row_trace();
  job_.run({std::pow(network_.width(), 3) / 3}, [&] {
    Backend& backend = job_.backend();
    Gram gram{clone(backend, borrow(backend, gram_.view())), rounded_};
    // This ridge is just enough for a Cholesky factor, so the solve will seldom take any off.
    GramFactor gram_factor = PlainSystem(job_, network_, std::move(gram))
                                 .solve(std::ldexp(trace, lowest_fast_exponent - 1))
                                 .gram_factor;
    gram_factor.plain_trace = plain_trace(gram_factor, trace, lowest_fast_exponent);
    all.push_back(on_host(backend, gram_factor));
  });
  return all;
}

}  // namespace gprelm::detail
