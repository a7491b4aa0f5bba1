#include "posterior/log_loss.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/steps.hpp"
#include "data/encoding.hpp"
#include "posterior/rounder.hpp"

namespace gprelm::detail {
namespace {

Pass::Needs needs_of(const Network& network, Index classes, Index spare_rows) {
  const auto width = static_cast<double>(network.width());
  return {.spare_rows = spare_rows + network.width() + 2,
          .lane_values = width * (width + static_cast<double>(classes)),
          .depth = Depth::last_inputs};
}

}  // namespace

SourceLogLoss::SourceLogLoss(Job& job, const Network& network, Source& source,
                             const Setting& setting)
    : job_(job),
      classes_(network.outputs()),
      network_(network.with_targets(identity_terms(1))),
      source_(source),
      setting_(setting),
      spare_rows_(network.width() + classes_ + 1),
      pass_(job, network_, setting.rows, needs_of(network, classes_, spare_rows_)),
      losses_(make_array(job.backend(), pass_.block_rows(), pass_.lanes())) {
  const double values =
      static_cast<double>(network.width() + 2) * static_cast<double>(setting.rows);
  if (setting.rows > most_kept_rows(network) ||
      !job.has_room(2 * values + primal_values(network.width(), 0, 0))) {
    return;
  }
  kept_ = make_array(job.backend(), network.width() + 2, setting.rows);
  for (int lane = 0; lane < pass_.lanes(); ++lane) {
    spares_.push_back(make_array(job.backend(), Block::room(spare_rows_, pass_.block_rows()), 1));
  }
}

void SourceLogLoss::each_block(Index most_rows, const Body& body) {
  const Index width = network_.width();
  if (!filled_) {
    pass_.run(source_, setting_.stage, [&](Block block) {
      const Matrix all =
          kept_.empty() ? block.take(width + 2) : kept_.col_range(block.first, block.count);
      block.phi = all.row_range(0, width);
      pass_.map().activate(block, {});
      copy(block.lane, block.both, all.row_range(width, 1));
      if (block.sqrt_weights.empty()) {
        fill(block.lane, all.row_range(width + 1, 1), 1);
      } else {
        copy(block.lane, block.sqrt_weights, all.row_range(width + 1, 1));
      }
      body(block, all.row_range(width, 2));
    });
    filled_ = !kept_.empty();
    return;
  }
  const Index step = std::min(most_rows, pass_.block_rows());
  const auto task = [&](Backend& lane, int slot, Index number) {
    const Matrix all = kept_.col_range(number * step, std::min(step, kept_.cols - number * step));
    body({.lane = lane,
          .count = all.cols,
          .spare = spares_[slot].data,
          .slot = slot,
          .first = number * step,
          .phi = all.row_range(0, width)},
         all.row_range(width, 2));
  };
  const Index blocks = ceil_div(kept_.cols, step);
  if (pass_.lanes() > 1) {
    job_.backend().for_each(blocks, task);
  } else {
    for (Index number = 0; number < blocks; ++number) task(job_.backend(), 0, number);
  }
  if (!setting_.stage.empty()) report_progress(setting_.stage, setting_.rows, setting_.rows);
}

Matrix SourceLogLoss::differentiate(Block& block, ConstMatrix labels, ConstMatrix coefficients,
                                    Matrix losses, Matrix sqrt_curvatures) const {
  Backend& lane = block.lane;
  const Matrix logits = block.take(coefficients.cols);
  if (logits.rows == 1) {  // As one column, for which BLAS has a faster product.
    lane.gemm(1, Op::transposed, block.phi, Op::plain, coefficients, 0,
              {logits.data, block.count, 1, block.count});
  } else {
    lane.gemm(1, Op::transposed, coefficients, Op::plain, block.phi, 0, logits);
  }

  lane.apply({LogLossStep{logits, classes_, labels, losses, sqrt_curvatures}});
  return logits;
}

LogLoss::Value SourceLogLoss::at(const HostMatrix& coefficients) {
  Backend& backend = job_.backend();
  const ConstArray resident = borrow(backend, coefficients.view());
  std::vector<Array> gradients(static_cast<std::size_t>(pass_.lanes()));
  for (Array& gradient : gradients) gradient = zeros(backend, resident.rows, resident.cols);
  fill(backend, losses_, 0);
  // With one column the time goes on reading the features, so a CPU takes few enough rows to find
  // them in its cache the second time.
  const bool thin = resident.cols == 1 && backend.device() == host;
  each_block(thin ? 16 : pass_.block_rows(), [&](Block block, ConstMatrix labels) {
    const Matrix slopes = differentiate(block, labels, resident, lane_losses(block));
    const bool one = slopes.rows == 1;
    block.lane.gemm(1, Op::plain, block.phi, one ? Op::plain : Op::transposed,
                    one ? Matrix{slopes.data, block.count, 1, block.count} : slopes, 1,
                    gradients[block.slot]);
  });
  const std::vector<double> losses = download(backend, losses_).values;
  Value value{std::accumulate(losses.begin(), losses.end(), 0.0)};

  for (const Array& other : std::span(gradients).subspan(1))
    backend.add(1, Op::plain, other, 1, gradients.front());
  value.gradient = download(backend, gradients.front());
  return value;
}

std::vector<double> SourceLogLoss::row_losses(const HostMatrix& coefficients) {
  Backend& backend = job_.backend();
  const ConstArray resident = borrow(backend, coefficients.view());
  const Array losses = zeros(backend, 1, setting_.rows);
  each_block(pass_.block_rows(), [&](Block block, ConstMatrix labels) {
    differentiate(block, labels, resident, losses.col_range(block.first, block.count));
  });
  return download(backend, losses).values;
}

/// The mode is found from the exact features, so rounding moves only the variances. The spans are
/// bounds, and the bits suit the lightest row, so no row is left out.
std::optional<Rounding> SourceLogLoss::choose_rounding(double ridge, double least,
                                                       double most) const {
  constexpr double most_ridge_ratio = 1.0 / 16;
  constexpr Index most_rows_in_sums = Index{1} << 32;
  if (!setting_.may_round || setting_.rows > most_rows_in_sums) return std::nullopt;
  Rounding rounding = bounded_rounding(network_.with_targets({}), most * most);
  for (const int bits : {12, 14, 16}) {
    rounding.bits = bits;
    const double added = setting_.weights.count * rounding.row_ridge(network_.width());
    if (added <= most_ridge_ratio * ridge && least > most * rounding.least_sqrt_weight())
      return rounding;
  }
  return std::nullopt;
}

Gram SourceLogLoss::gram(const std::optional<Rounding>& rounding,
                         const std::function<Matrix(Block&, ConstMatrix)>& weigh) {
  Backend& backend = job_.backend();
  const Index width = network_.width();

  if (!rounding) {
    std::vector<Array> sums(static_cast<std::size_t>(pass_.lanes()));
    for (Array& each : sums) each = zeros(backend, width, width);
    each_block(pass_.block_rows(), [&](Block block, ConstMatrix labels) {
      const Matrix weighted = block.take(width);
      copy(block.lane, block.phi, weighted);
      block.lane.multiply(weigh(block, labels), weighted);
      block.lane.syrk(Op::plain, weighted, 1, sums[block.slot]);
    });
    for (const Array& other : std::span(sums).subspan(1))
      backend.add(1, Op::plain, other, 1, sums.front());
    return {sums.front()};
  }
  const Rounder rounder(backend, network_.with_targets({}), *rounding);
  const Index order = padded(rounder.width());
  // A whole 0 has the bits of a real 0.
  const Array memory = zeros(backend, order, pass_.lanes() * order);
  const WholeSums sums{static_cast<std::int64_t*>(memory.memory.get()), order, memory.cols, order};
  const auto fates = backend.allocate(pass_.lanes() * pass_.block_rows());
  std::vector<std::shared_ptr<void>> wholes(static_cast<std::size_t>(pass_.lanes()));
  for (auto& each : wholes) each = backend.allocate(rounder.bytes(pass_.block_rows()));
  each_block(pass_.block_rows(), [&](Block block, ConstMatrix labels) {
    block.sqrt_weights = weigh(block, labels);
    Fate* own = static_cast<Fate*>(fates.get()) + block.slot * pass_.block_rows();
    block.lane.whole_syrk(rounder.round(block, wholes[block.slot].get(), own),
                          sums.col_range(block.slot * order, order));
  });
  const double added = setting_.weights.count * rounding->row_ridge(width);
  return {rounder.gram_of(sums), {std::make_shared<Rounding>(*rounding), added, true}};
}

Gram SourceLogLoss::curvature(const HostMatrix& coefficients, double ridge) {
  const ConstArray resident = borrow(job_.backend(), coefficients.view());
  fill(job_.backend(), losses_, 0);
  if (!kept_.empty()) {
    // Another pass then costs little, and the rows' own curvatures may allow fewer bits than a
    // bound.
    const Array all = make_array(job_.backend(), 1, setting_.rows);
    each_block(pass_.block_rows(), [&](Block block, ConstMatrix labels) {
      differentiate(block, labels, resident, lane_losses(block),
                    all.col_range(block.first, block.count));
    });
    return curvature(download(job_.backend(), all).values, ridge);
  }
  const double least =
      0.9 * std::sqrt(setting_.weights.low) * LogLossStep::sqrt_curvature(1, classes_);
  const double most = 1.1 * std::sqrt(setting_.weights.high) *
                      LogLossStep::sqrt_curvature(1 / static_cast<double>(classes_), classes_);
  return gram(choose_rounding(ridge, least, most), [&](Block& block, ConstMatrix labels) {
    const Matrix sqrt_curvatures = block.take(1);
    differentiate(block, labels, resident, lane_losses(block), sqrt_curvatures);
    return sqrt_curvatures;
  });
}

Gram SourceLogLoss::curvature(std::span<const double> sqrt_curvatures, double ridge) {
  const ConstArray given =
      borrow(job_.backend(), ConstMatrix{sqrt_curvatures.data(), 1, setting_.rows, 1});
  const View list = View::row_major(sqrt_curvatures.data(), setting_.rows, 1);
  const Moments seen = summarise(list, list, 0, 0, list.rows, 1);
  return gram(choose_rounding(ridge, seen.low, seen.high),
              [&](Block& block, ConstMatrix /*labels*/) {
                const Matrix own = block.take(1);
                copy(block.lane, given.col_range(block.first, block.count), own);
                return own;
              });
}

}  // namespace gprelm::detail
