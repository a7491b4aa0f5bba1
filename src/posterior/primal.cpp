#include "posterior/primal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fail.hpp"
#include "posterior/ridge_qr.hpp"
#include "posterior/root.hpp"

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

/// Adds a root's rows, whitened, to a Gram matrix.
void add_root(Backend& backend, const Root& root, ConstMatrix whitener, Matrix gram) {
  const Index width = whitener.rows;
  const Array white = clone(backend, root.factor);
  backend.trsm(Op::plain, whitener, white);
  backend.syrk(Op::plain, white, 1, gram.block(0, 0, width, width));
  backend.gemm(1, Op::transposed, root.projected, Op::transposed, white, 1,
               gram.block(width, 0, gram.rows - width, width));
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
  return back_substitute(backend_, {factor, projected, target_squares_, noise});
}

Root stable_root(Job& job, const Network& network, Source& source, Index rows, ConstMatrix sample,
                 const Moments& weights, std::string_view stage, const Root& earlier) {
  Backend& backend = job.backend();
  const Index width = network.width();
  const double lowest = std::ldexp(weights.count * network.row_trace(), lowest_stable_level);
  const double ridge = std::sqrt(weights.mean * std::max(0x1p-50, lowest));
  Array whitener = lower_factor(backend, ridge_qr(backend, sample, {}, ridge), width);

  // A sample can miss rare rows, which then stand out in the whitened Gram matrix, and cost as many
  // digits as its norm has. Its factor makes a whitener that knows them, for another pass.
  constexpr double largest_norm = 1e4;
  for (int passes = 1;; ++passes) {
    const Array gram = accumulate(job, network, source, rows, stage, whitener);
    if (!earlier.factor.empty()) add_root(backend, earlier, whitener, gram);
    backend.clear_upper(gram);
    const std::vector<double> squares = squares_of(backend, gram.block(0, 0, width, width));
    const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 1.0));
    const bool last = norm <= largest_norm || passes == 4;
    const double shift = std::max(0x1p-50 * norm, last ? 0.0 : 1.0);
    const Array factor = whitened_factor(backend, gram, width, shift);
    whitener = product(backend, Op::plain, whitener, factor);
    if (!last) continue;

    if (norm > largest_norm) {
      job.warn(fmt::format("rare rows cost the solve about {:.0f} digits", std::log10(norm)));
    }
    const Array projected = moments(backend, gram, width);
    backend.trsm(Op::plain, factor, projected);
    Root root{whitener, projected, target_squares(backend, gram, width)};
    for (std::size_t output = 0; output < earlier.target_squares.size(); ++output) {
      root.target_squares[output] += earlier.target_squares[output];
    }
    return root;
  }
}

Root with_rows(Job& job, const Network& network, const Root& root, const Rows& rows,
               const Moments& weights, bool the_greater_part) {
  Backend& backend = job.backend();
  const Index width = network.width();
  const Index count = rows.x.rows;
  const auto joined = [&](const Rows& some, double share) {
    WholeTable source(some);
    const Array both = collect(job, network, source, some.x.rows);
    if (share < 1) backend.shift(0, 1 / std::sqrt(share), both);
    return join(backend, root, root_of_rows(backend, both, width));
  };
  const Index step = count / whitening_rows(width);
  if (step < 2) return joined(rows, 1);

  ConstArray sample = root.factor;
  if (the_greater_part || sample.empty()) {
    Rows spaced = slice(rows, 0, count / step);
    for (View* view : {&spaced.x, &spaced.y, &spaced.weights}) view->row_stride *= step;
    sample = joined(spaced, 1 / static_cast<double>(step)).factor;
  }
  WholeTable source(rows);
  return stable_root(job, network, source, count, sample, weights, {}, root);
}

}  // namespace gprelm::detail
