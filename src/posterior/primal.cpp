#include "posterior/primal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.hpp"
#include "posterior/gram_factor.hpp"
#include "posterior/ridge_qr.hpp"

namespace gprelm::detail {
namespace {

/// Past this order a factor takes so long that one solved in vain costs more than a wait.
constexpr Index largest_solved_ahead = 1100;

/// Adds to `gram` the Gram matrix of [whitener^-1 Phi'; Y']. `whitener` may be empty.
void accumulate(Job& job, const Network& network, Source& source, Index rows,
                std::string_view stage, ConstMatrix whitener, Matrix gram) {
  Backend& backend = job.backend();
  Pass pass(job, network, rows, {.lane_values = static_cast<double>(gram.size())});
  std::vector<Array> others(static_cast<std::size_t>(pass.lanes() - 1));
  for (Array& sum : others) sum = zeros(backend, gram.rows, gram.cols);
  pass.run(source, stage, [&](const Block& block) {
    if (!whitener.empty()) block.lane.trsm(Op::plain, whitener, block.phi);
    block.lane.syrk(Op::plain, block.both, 1, block.slot == 0 ? gram : others[block.slot - 1]);
  });
  for (const Array& sum : others) backend.add(1, Op::plain, sum, 1, gram);
}

Array accumulate(Job& job, const Network& network, Source& source, Index rows,
                 std::string_view stage, ConstMatrix whitener) {
  const Index size = network.width() + network.outputs();
  Array gram = zeros(job.backend(), size, size);
  accumulate(job, network, source, rows, stage, whitener, gram);
  return gram;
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

/// The features' part plus shift * I.
Array shifted(Backend& backend, ConstMatrix gram, Index width, double shift) {
  Array sum = clone(backend, gram.block(0, 0, width, width));
  add_to_diagonal(backend, sum, shift);
  return sum;
}

/// Adds the rows behind a Gram factor, whitened, to a Gram matrix.
void add_factor(Backend& backend, const GramFactor& gram_factor, ConstMatrix whitener,
                Matrix gram) {
  const Index width = whitener.rows;
  const Array white = clone(backend, gram_factor.factor);
  backend.trsm(Op::plain, whitener, white);
  backend.syrk(Op::plain, white, 1, gram.block(0, 0, width, width));
  backend.gemm(1, Op::transposed, gram_factor.projected, Op::transposed, white, 1,
               gram.block(width, 0, gram.rows - width, width));
}

/// A whitened Gram matrix is singular, for Z 1 = 0. A shift of the size of its rounding errors
/// makes it definite, and is as harmless as they are.
Array whitened_factor(Backend& backend, ConstMatrix gram, Index width, double shift) {
  for (int attempt = 0; attempt < 6; ++attempt, shift *= 16) {
    Array factor = shifted(backend, gram, width, shift);
    if (!backend.cholesky(factor)) continue;
    backend.clear_upper(factor);
    return factor;
  }
  fail(Code::numerical, "the whitened Gram matrix has no Cholesky factor; did the rows change?");
}

}  // namespace

double primal_values(Index nodes, Index inputs, Index outputs) {
  // The stable route's sample and its QR are the peak: about ten square matrices.
  const auto size = static_cast<double>(nodes + 1 + outputs);
  return size * (10 * size + static_cast<double>(inputs));
}

void require_primal_room(Job& job, Index nodes, Index inputs, Index outputs) {
  job.require_room(primal_values(nodes, inputs, outputs),
                   fmt::format("a primal fit with {} nodes and {} outputs", nodes, outputs),
                   "use fewer nodes, or more memory");
}

void require_primal_room(Job& job, const Network& network) {
  require_primal_room(job, network.nodes(), std::ssize(network.inputs), network.outputs());
}

void add_to_gram(Job& job, const Network& network, Source& source, Index rows, Matrix gram,
                 std::string_view stage) {
  accumulate(job, network, source, rows, stage, {}, gram);
}

PlainSystem::PlainSystem(Job& job, const Network& network, Source& source, Index rows,
                         std::string_view stage)
    : PlainSystem(job, network, {accumulate(job, network, source, rows, stage, {})}) {}

PlainSystem::PlainSystem(Job& job, const Network& network, Gram gram)
    : job_(job),
      width_(network.width()),
      gram_(std::move(gram)),
      target_squares_(target_squares(job.backend(), gram_.matrix, width_)) {}

Posterior PlainSystem::solve(double noise) const { return solve_all({&noise, 1}).front(); }

SolveAt PlainSystem::solver() const {
  return SolveAt([this](std::span<const double> noises) {
    // On a GPU, waiting for a small factor takes as long as computing it. The CPU does not wait.
    const bool ahead = job_.backend().device() != host && width_ <= largest_solved_ahead &&
                       job_.has_room(static_cast<double>(2 * std::ssize(noises) * width_ * width_));
    return solve_all(ahead ? noises : noises.first(1));
  });
}

std::vector<Posterior> PlainSystem::solve_all(std::span<const double> noises) const {
  Backend& backend = job_.backend();
  const Index outputs = std::ssize(target_squares_);
  // All that the host needs of each solve, for a single download: the factor's diagonal, and then
  // how much of each output's squares the fit explains.
  const Array evidence = make_array(backend, width_ + outputs, std::ssize(noises));
  std::vector<Posterior> posteriors;
  for (const double noise : noises) {
    const Array factor = shifted(backend, gram_.matrix, width_, noise);
    backend.queue_cholesky(factor);
    backend.clear_upper(factor);
    const Array projected = moments(backend, gram_.matrix, width_);
    backend.trsm(Op::plain, factor, projected);
    const Array coefficients = clone(backend, projected);
    backend.trsm(Op::transposed, factor, coefficients);

    double* column = &evidence(0, std::ssize(posteriors));
    copy(backend, factor.diagonal(), {column, 1, width_, 1});
    backend.column_squares(1, projected, 0, {column + width_, 1, outputs, 1});
    const GramFactor gram_factor{factor, projected, target_squares_, noise, 0, gram_.rounded};
    posteriors.push_back({.noise = noise,
                          .coefficients = coefficients,
                          .factor = factor,
                          .gram_factor = gram_factor});
  }

  const HostMatrix found = download(backend, evidence);
  for (Index at = 0; at < found.cols; ++at) {
    const auto pivots = column_of(found, at).first(width_);
    if (!std::ranges::all_of(pivots, [](double each) { return std::isfinite(each) && each > 0; })) {
      if (at == 0) {
        fail(Code::numerical,
             "the Gram matrix plus {} I has no Cholesky factor; did the rows change?", noises[0]);
      }
      posteriors.resize(static_cast<std::size_t>(at));  // Nobody has asked for this one yet.
      break;
    }
    std::vector<double> misfit = target_squares_;
    for (Index output = 0; output < outputs; ++output) misfit[output] -= found(width_ + output, at);
    set_evidence(pivots, std::move(misfit), target_squares_, posteriors[at]);
  }
  return posteriors;
}

GramFactor stable_factor(Job& job, const Network& network, Source& source, Index rows,
                         ConstMatrix sample, const Moments& weights, std::string_view stage,
                         const GramFactor& earlier) {
  Backend& backend = job.backend();
  const Index width = network.width();
  const double lowest = std::ldexp(weights.count * network.row_trace(), lowest_stable_exponent);
  const double ridge = std::sqrt(weights.mean * std::max(0x1p-50, lowest));
  Array whitener = lower_factor(backend, ridge_qr(backend, sample, {}, ridge), width);

  // A sample can miss rare rows, which then stand out in the whitened Gram matrix, and cost as many
  // digits as its norm has. Its factor makes a whitener that knows them, for another pass.
  constexpr double largest_norm = 1e4;
  for (int passes = 1;; ++passes) {
    const Array gram = accumulate(job, network, source, rows, stage, whitener);
    if (!earlier.factor.empty()) add_factor(backend, earlier, whitener, gram);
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
    GramFactor gram_factor{whitener, projected, target_squares(backend, gram, width)};
    for (std::size_t output = 0; output < earlier.target_squares.size(); ++output) {
      gram_factor.target_squares[output] += earlier.target_squares[output];
    }
    return gram_factor;
  }
}

GramFactor with_rows(Job& job, const Network& network, const GramFactor& gram_factor,
                     const Rows& rows, const Moments& weights, bool the_greater_part) {
  Backend& backend = job.backend();
  const Index width = network.width();
  const Index count = rows.x.rows;
  const auto joined = [&](const Rows& some, double fraction) {
    WholeTable source(some);
    const Array both = collect(job, network, source, some.x.rows);
    if (fraction < 1) scale(backend, both, 1 / std::sqrt(fraction));
    return join(backend, gram_factor, factor_of_rows(backend, both, width));
  };
  const Index step = count / whitening_rows(width);
  if (step < 2) return joined(rows, 1);

  ConstArray sample = gram_factor.factor;
  if (the_greater_part || sample.empty()) {
    Rows spaced = slice(rows, 0, count / step);
    for (View* view : {&spaced.x, &spaced.y, &spaced.weights}) view->row_stride *= step;
    sample = joined(spaced, 1 / static_cast<double>(step)).factor;
  }
  WholeTable source(rows);
  return stable_factor(job, network, source, count, sample, weights, {}, gram_factor);
}

}  // namespace gprelm::detail
