#include "posterior/primal.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "fail.hpp"
#include "posterior/ridge_qr.hpp"

namespace gprelm::detail {
namespace {

/// The Gram matrix of [whitener^-1 Phi'; Y']. `whitener` may be empty.
Array accumulate(Job& job, const Network& network, Source& source, Index rows,
                 std::string_view stage, ConstMatrix whitener) {
  Backend& backend = job.backend();
  const Index size = network.width() + network.outputs();
  Pass pass(job, network, rows, {.lane_values = static_cast<double>(size * size)});
  std::vector<Array> sums(static_cast<std::size_t>(pass.lanes()));
  for (Array& sum : sums) sum = zeros(backend, size, size);
  pass.run(source, stage, [&](const Block& block) {
    if (!whitener.empty()) block.lane.trsm(Op::plain, whitener, block.phi);
    block.lane.syrk(Op::plain, block.both, 1, sums[block.slot]);
  });
  for (std::size_t lane = 1; lane < sums.size(); ++lane) {
    backend.add(1, Op::plain, sums[lane], 1, sums.front());
  }
  return sums.front();
}

// The parts of such a Gram matrix.

std::vector<double> target_squares(Backend& backend, ConstMatrix gram, Index width) {
  const Index outputs = gram.rows - width;
  std::vector<double> squares =
      download(backend, gram.block(width, width, outputs, outputs).diagonal()).values;
  if (!std::ranges::all_of(squares, [](double sum) { return std::isfinite(sum); })) {
    fail(Code::data, "the weighted targets' squares are not finite; did the rows change?");
  }
  return squares;
}

Array moments(Backend& backend, ConstMatrix gram, Index width) {
  return transposed(backend, gram.block(width, 0, gram.rows - width, width));
}

/// The Cholesky factor of the features' part plus shift * I, or nothing if there is none.
Array shifted_factor(Backend& backend, ConstMatrix gram, Index width, double shift) {
  Array factor = clone(backend, gram.block(0, 0, width, width));
  backend.shift(shift, 1, factor.diagonal());
  if (!backend.cholesky(factor)) return {};
  backend.clear_upper(factor);
  return factor;
}

/// Completes the posterior from the factor of G + noise I and projected = factor^-1 Phi' Y.
Posterior back_substitute(Backend& backend, double noise, const Array& factor,
                          const Array& projected, const std::vector<double>& target_squares) {
  std::vector<double> misfit = squares_of(backend, projected);
  std::ranges::transform(target_squares, misfit, misfit.begin(), std::minus());
  backend.trsm(Op::transposed, factor, projected);
  Posterior posterior{.noise = noise, .coefficients = projected, .factor = factor, .misfit = {}};
  set_evidence(backend, factor, misfit, target_squares, posterior);
  return posterior;
}

Array product(Backend& backend, ConstMatrix a, ConstMatrix b) {
  Array result = make_array(backend, a.rows, b.cols);
  backend.gemm(1, Op::plain, a, Op::plain, b, 0, result);
  return result;
}

/// A whitened Gram matrix is singular, for Z 1 = 0. A shift of the size of its rounding errors
/// makes it definite, and is as harmless as they are.
Array whitened_factor(Backend& backend, ConstMatrix gram, Index width, double shift) {
  for (int attempt = 0; attempt < 6; ++attempt, shift *= 16) {
    if (Array factor = shifted_factor(backend, gram, width, shift); !factor.empty()) return factor;
  }
  fail(Code::numerical, "the whitened Gram matrix has no Cholesky factor; did the rows change?");
}

}  // namespace

PlainSystem::PlainSystem(Job& job, const Network& network, Source& source, Index rows,
                         std::string_view stage)
    : backend_(job.backend()),
      width_(network.width()),
      gram_(accumulate(job, network, source, rows, stage, {})),
      target_squares_(target_squares(backend_, gram_, width_)) {}

Posterior PlainSystem::solve(double noise) const {
  const Array factor = shifted_factor(backend_, gram_, width_, noise);
  if (factor.empty()) {
    fail(Code::numerical, "the Gram matrix plus {} I has no Cholesky factor; did the rows change?",
         noise);
  }
  const Array projected = moments(backend_, gram_, width_);
  backend_.trsm(Op::plain, factor, projected);
  return back_substitute(backend_, noise, factor, projected, target_squares_);
}

StableSystem::StableSystem(Job& job, const Network& network, Source& source, Index rows,
                           const Rows& sample, double ridge)
    : backend_(job.backend()) {
  const Index width = network.width();
  WholeTable sample_source(sample);
  Array whitener = lower_factor(
      backend_,
      ridge_qr(backend_, collect(job, network, sample_source, sample.x.rows).row_range(0, width),
               {}, ridge),
      width);

  // A sample can miss rare rows, which then stand out in the whitened Gram matrix, and cost as many
  // digits as its norm has. Its factor makes a whitener that knows them, for another pass.
  constexpr double largest_norm = 1e4;
  for (int passes = 1;; ++passes) {
    const Array gram = accumulate(job, network, source, rows, "fitting", whitener);
    backend_.clear_upper(gram);
    const std::vector<double> squares = squares_of(backend_, gram.block(0, 0, width, width));
    const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 1.0));
    const bool last = norm <= largest_norm || passes == 4;
    const double shift = std::max(0x1p-50 * norm, last ? 0.0 : 1.0);
    const Array factor = whitened_factor(backend_, gram, width, shift);
    whitener = product(backend_, whitener, factor);
    if (!last) continue;

    if (norm > largest_norm) {
      job.warn(fmt::format("rare rows cost the solve about {:.0f} digits", std::log10(norm)));
    }
    factor_ = whitener;
    projected_ = moments(backend_, gram, width);
    backend_.trsm(Op::plain, factor, projected_);
    target_squares_ = target_squares(backend_, gram, width);
    return;
  }
}

Posterior StableSystem::solve(double noise) const {
  const Index width = factor_.rows;
  const Array stack = ridge_qr(backend_, factor_, projected_, std::sqrt(noise));
  return back_substitute(backend_, noise, lower_factor(backend_, stack, width),
                         clone(backend_, stack.block(0, width, width, projected_.cols)),
                         target_squares_);
}

}  // namespace gprelm::detail
