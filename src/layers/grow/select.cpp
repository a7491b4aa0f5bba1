#include "layers/grow/select.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/parallel.hpp"
#include "layers/grow/tuning.hpp"
#include "posterior/rounder.hpp"

namespace gprelm::detail {
namespace {

Sample with_room_for_probes(Sample rows) {
  HostMatrix y(rows.y.rows + tuning.probes, rows.size());
  for (Index row = 0; row < rows.size(); ++row)
    std::ranges::copy(column_of(rows.y, row), &y(0, row));
  rows.y = std::move(y);
  return rows;
}

}  // namespace

Selector::Selector(Job& job, const Sample& rows, const InputCovariance& covariance,
                   const FirstNodes& first, bool apart, std::uint64_t seed, bool fast)
    : job_(job),
      outputs_(rows.y.rows),
      apart_(apart),
      rows_(with_room_for_probes(rows)),
      candidates_(rows_, outputs_, covariance, first),
      seed_(seed),
      fast_(fast),
      probes_(seed, Random::Purpose::probes) {}

NoiseChoice Selector::fit(const HostMatrix& nodes, int exponent) {
  for (Index row = 0; row < rows_.size(); ++row) {
    for (Index probe = outputs_; probe < rows_.y.rows; ++probe) {
      rows_.y(probe, row) = probes_.sign() / std::sqrt(rows_.weights[row]);
    }
  }
  return fit_sample(job_, rows_, {outputs_, apart_}, nodes, exponent, fast_);
}

Array Selector::float32_products(const HostMatrix& pool, const HostMatrix& sides) {
  Backend& backend = job_.backend();
  const auto in_float32 = [&](const HostMatrix& matrix) {
    std::vector<float> values(matrix.values.size());
    std::ranges::transform(matrix.values, values.begin(), float32_input);
    return upload<float>(backend, values);
  };
  const Float32Nodes candidates(backend, pool.view());
  const auto x = in_float32(rows_.x);
  const auto resident_sides = in_float32(sides);
  Array result = make_array(backend, pool.cols, sides.rows);
  backend.score_candidates({candidates.layer(),
                            {x.get(), rows_.x.rows, rows_.size(), rows_.x.rows},
                            {resident_sides.get(), sides.rows, sides.cols, sides.rows},
                            result});
  return result;
}

Array Selector::float64_products(const HostMatrix& pool, const HostMatrix& sides) {
  Backend& backend = job_.backend();
  const Index inputs = rows_.x.rows;
  const ConstArray x = borrow(backend, rows_.x.view());
  const ConstArray resident_sides = borrow(backend, sides.view());
  const Array nodes = transposed(backend, borrow(backend, pool.view()));
  Array result = zeros(backend, pool.cols, sides.rows);

  constexpr Index tile = 192;
  const Index block = std::min(backend.block_rows(), x.cols);
  std::vector<Array> buffers(static_cast<std::size_t>(backend.lanes()));
  for (Array& buffer : buffers) buffer = make_array(backend, tile, block);
  backend.for_each(ceil_div(pool.cols, tile), [&](Backend& lane, int slot, Index task) {
    const Index first = task * tile;
    const Index count = std::min(tile, pool.cols - first);
    for (Index row = 0; row < x.cols; row += block) {
      const Matrix h = buffers[slot].block(0, 0, count, std::min(block, x.cols - row));
      lane.gemm(1, Op::plain, nodes.block(first, 0, count, inputs), Op::plain,
                x.col_range(row, h.cols), 0, h);
      lane.sigmoid(nodes.block(first, inputs, count, 1), h);
      lane.gemm(1, Op::plain, h, Op::transposed, resident_sides.col_range(row, h.cols), 1,
                result.row_range(first, count));
    }
  });
  return result;
}

void Selector::extend(HostMatrix& nodes, const Posterior& posterior, Index count) {
  // A candidate's column is about gain * (h - 1/2), if the rows' centring stays as it is.
  const Evaluation fitted = evaluate_as_fitted(job_, encoded_network(nodes.view(), rows_.y.rows),
                                               posterior, rows_.rows(), Wanted::mean);
  Vector weights = GrownOutputs{outputs_, apart_}.weights(posterior);
  weights.resize(static_cast<std::size_t>(rows_.y.rows), 1);
  HostMatrix sides = rows_.y;
  Vector halves(static_cast<std::size_t>(sides.rows));
  Vector errors(static_cast<std::size_t>(rows_.size()));
  for (Index row = 0; row < rows_.size(); ++row) {
    for (Index output = 0; output < sides.rows; ++output) {
      const double residual = rows_.y(output, row) - fitted.mean(output, row);
      if (output < outputs_)
        errors[row] += weights[output] * rows_.weights[row] * residual * residual;
      sides(output, row) = rows_.weights[row] * residual * fitted.gain(row);
      halves[output] += sides(output, row) / 2;
    }
  }

  const Index candidates = std::clamp(tuning.most_candidate_values / nodes.rows, count,
                                      tuning.candidates_per_node * count);
  Vector gains(static_cast<std::size_t>(candidates));
  const auto draw = [&](Index number, double& tie_breaker) {
    Random random(seed_, Random::Purpose::candidates, drawn_ + static_cast<std::uint32_t>(number));
    tie_breaker = random.uniform(1, 1.01);  // Rounding must not be what parts ties.
    return candidates_.draw(random, number, errors, nodes);
  };
  // A wide table's candidates are held a part at a time, and the winners are then drawn again.
  const Index part =
      std::max<Index>(bulk_values(Index{1} << 22, job_.memory_limit()) / nodes.rows, 16);
  for (Index first = 0; first < candidates; first += part) {
    HostMatrix pool(nodes.rows, std::min(part, candidates - first));
    parallel_for(job_.threads(), pool.cols, [&](Index at) {
      std::ranges::copy(draw(first + at, gains[first + at]), &pool(0, at));
    });
    const HostMatrix all = download(
        job_.backend(), fast_ ? float32_products(pool, sides) : float64_products(pool, sides));
    for (Index at = 0; at < pool.cols; ++at) {
      double explained = 1e-300;
      double unexplained = 0;
      for (Index output = 0; output < sides.rows; ++output) {
        const double product = all(at, output) - halves[output];
        (output < outputs_ ? explained : unexplained) += weights[output] * product * product;
      }
      gains[first + at] *= explained / (unexplained / tuning.probes + posterior.noise);
    }
  }
  std::vector<Index> best(gains.size());
  std::iota(best.begin(), best.end(), 0);
  std::ranges::stable_sort(best, std::greater(), [&](Index number) { return gains[number]; });
  best.resize(static_cast<std::size_t>(count));
  std::ranges::sort(best);
  HostMatrix winners(nodes.rows, count);
  parallel_for(job_.threads(), count, [&](Index at) {
    std::ranges::copy(draw(best[at], gains[best[at]]), &winners(0, at));
  });
  drawn_ += static_cast<std::uint32_t>(candidates);
  nodes.values.reserve(nodes.values.size() + winners.values.size());
  append_columns(winners, nodes);
}

}  // namespace gprelm::detail
