#include "posterior/laplace.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/fail.hpp"
#include "posterior/gram_factor.hpp"

namespace gprelm::detail {
namespace {

double inner_product(const HostMatrix& a, const HostMatrix& b) {
  return std::transform_reduce(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

/// to += factor * from.
void add_multiple(double factor, const HostMatrix& from, HostMatrix& to) {
  for (std::size_t at = 0; at < to.values.size(); ++at) to.values[at] += factor * from.values[at];
}

/// Some coefficients, with the objective and its gradient there.
struct Point {
  Mode mode;
  HostMatrix gradient;
};

Point point_at(Backend& cpu, LogLoss& rows, const CoefficientPrior& prior, Mode mode) {
  if (!mode.loss) mode.loss = rows.at(mode.coefficients);
  HostMatrix offset = mode.coefficients;
  HostMatrix pull = offset;
  if (prior.factor.empty()) {
    for (Index col = 0; col < pull.cols; ++col) {
      for (Index row = 0; row < pull.rows; ++row) pull(row, col) *= prior.precisions[row];
    }
  } else {
    add_multiple(-1, prior.mean, offset);
    cpu.gemm(1, Op::plain, prior.factor, Op::plain,
             product(cpu, Op::transposed, prior.factor, offset.view()), 0, pull.view());
  }
  mode.objective = mode.loss->loss + inner_product(offset, pull) / 2;
  add_multiple(1, mode.loss->gradient, pull);
  return {std::move(mode), std::move(pull)};
}

/// L-BFGS's estimate of the inverse Hessian.
class InverseHessian {
 public:
  InverseHessian(Backend& cpu, ConstMatrix factor) : cpu_(cpu), factor_(factor) {}

  [[nodiscard]] HostMatrix times(HostMatrix vector) const {
    std::vector<double> parts;
    for (const Pair& pair : pairs_ | std::views::reverse) {
      parts.push_back(inner_product(pair.step, vector) / pair.product);
      add_multiple(-parts.back(), pair.change, vector);
    }
    cpu_.cholesky_solve(factor_, vector.view());
    scale(cpu_, vector.view(), gain_);
    for (const Pair& pair : pairs_) {
      add_multiple(parts.back() - inner_product(pair.change, vector) / pair.product, pair.step,
                   vector);
      parts.pop_back();
    }
    return vector;
  }

  void learn(const Point& from, const Point& to) {
    constexpr std::size_t most_pairs = 12;
    Pair pair{to.mode.coefficients, to.gradient};
    add_multiple(-1, from.mode.coefficients, pair.step);
    add_multiple(-1, from.gradient, pair.change);
    pair.product = inner_product(pair.step, pair.change);
    if (!(pair.product > 0)) return;
    HostMatrix whitened = pair.change;
    cpu_.trsm(Op::plain, factor_, whitened.view());
    gain_ = pair.product / inner_product(whitened, whitened);

    pairs_.push_back(std::move(pair));
    if (pairs_.size() > most_pairs) pairs_.pop_front();
  }

 private:
  struct Pair {
    HostMatrix step;
    HostMatrix change;  ///< In the gradient.
    double product = 0;
  };

  Backend& cpu_;
  ConstMatrix factor_;
  double gain_ = 1;
  std::deque<Pair> pairs_;
};

/// The Cholesky factor of the prior's precision plus the rows' curvature, in host memory.
ConstArray precision_factor(Backend& backend, const Gram& curvature, const GramFactor& earlier,
                            double noise) {
  const Array factor = clone(backend, curvature.matrix);
  if (earlier.factor.empty()) {
    add_to_diagonal(backend, factor, noise);
  } else {
    backend.syrk(Op::plain, borrow(backend, earlier.factor), 1, factor);
  }
  if (!backend.cholesky(factor)) {
    fail(Code::numerical,
         "sigma = {:.3g} is too small for the logistic likelihood; raise it, or use likelihood "
         "gaussian",
         std::sqrt(noise));
  }
  backend.clear_upper(factor);
  return to_host(backend, factor);
}

}  // namespace

Mode find_mode(Job& job, LogLoss& rows, const CoefficientPrior& prior, ConstMatrix factor,
               Mode start, const ModeSearch& search) {
  Backend& cpu = job.cpu();
  Point best = point_at(cpu, rows, prior, std::move(start));
  const double first = best.mode.objective;
  InverseHessian inverse(cpu, factor);
  HostMatrix direction = inverse.times(best.gradient);
  double length = 1;

  // A step that is refused does not count, so that every search makes progress.
  int steps = 0;
  for (int small_steps = 0; steps < search.most_passes && small_steps < 2;) {
    const double expected = length * inner_product(direction, best.gradient);
    if (!(expected > 1e-12 * first)) break;
    Mode next{best.mode.coefficients};
    add_multiple(-length, direction, next.coefficients);
    Point trial = point_at(cpu, rows, prior, std::move(next));

    const double fall = best.mode.objective - trial.mode.objective;
    if (!(fall > 1e-4 * expected)) {
      // To the least of the parabola through what is known.
      const double shrink = expected / (2 * (expected - fall));
      length *= shrink > 0.1 ? std::min(shrink, 0.5) : 0.1;
      continue;
    }
    ++steps;
    small_steps = fall < search.tolerance * trial.mode.objective ? small_steps + 1 : 0;
    inverse.learn(best, trial);
    best = std::move(trial);
    direction = inverse.times(best.gradient);
    length = 1;
  }
  best.mode.settled = steps < search.most_passes;
  best.mode.fall = first - best.mode.objective;

  return std::move(best.mode);
}

GramFactor laplace_factor(Job& job, LogLoss& rows, const GramFactor& earlier, double noise,
                          ConstMatrix start) {
  Backend& cpu = job.cpu();
  const Index classes = start.cols;
  CoefficientPrior prior{.factor = earlier.factor};
  double earlier_misfit = 0;
  if (earlier.factor.empty()) {
    prior.precisions.assign(static_cast<std::size_t>(start.rows), noise);
  } else {
    const Posterior before = back_substitute(cpu, earlier);
    prior.mean = logit_form(before.coefficients);
    earlier_misfit = std::accumulate(before.misfit.begin(), before.misfit.end(), 0.0);
  }

  // The curvature is taken where a search starts. It is taken again only if that was far off.
  constexpr int most_rounds = 3;
  // A rare class is a small part of the objective, and settles last.
  const ModeSearch search{.most_passes = 16, .tolerance = 2e-5};
  Mode mode{logit_form(start)};
  GramFactor result{.ridge = noise};
  for (int round = 0;
       round < most_rounds && (round == 0 || mode.fall > (mode.settled ? 1 : 0.2) * mode.objective);
       ++round) {
    const Gram curvature = rows.curvature(mode.coefficients, noise);
    result.factor = precision_factor(job.backend(), curvature, earlier, noise);
    result.rounded = curvature.rounded;

    mode = find_mode(job, rows, prior, result.factor, std::move(mode), search);
  }
  if (!earlier.factor.empty()) result.rounded.join(earlier.rounded);

  result.projected =
      product(cpu, Op::transposed, result.factor, class_form(mode.coefficients, classes).view());
  // So the misfits add up to twice the objective, as they do for least squares.
  result.target_squares = squares_of(cpu, result.projected);
  for (double& squares : result.target_squares) {
    squares += (2 * mode.objective + earlier_misfit) / static_cast<double>(classes);
  }
  return result;
}

HostMatrix logit_form(ConstMatrix coefficients) {
  if (coefficients.cols != 2) return host_copy(coefficients);
  HostMatrix contrast(coefficients.rows, 1);
  for (Index row = 0; row < contrast.rows; ++row) {
    contrast(row, 0) = sqrt_half * (coefficients(row, 1) - coefficients(row, 0));
  }
  return contrast;
}

HostMatrix class_form(const HostMatrix& coefficients, Index classes) {
  if (classes != 2) return coefficients;
  HostMatrix both(coefficients.rows, 2);
  for (Index row = 0; row < both.rows; ++row) {
    both(row, 1) = sqrt_half * coefficients(row, 0);
    both(row, 0) = -both(row, 1);
  }
  return both;
}

}  // namespace gprelm::detail
