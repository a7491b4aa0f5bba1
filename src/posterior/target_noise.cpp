#include "posterior/target_noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "posterior/gram_factor.hpp"

namespace gprelm::detail {
namespace {

/// The posterior of a primal Gram factor at larger noises.
class NoiseLadder {
 public:
  NoiseLadder(Backend& backend, const GramFactor& base, double trace)
      : backend_(backend),
        base_(base),
        trace_(trace),
        gram_(make_array(backend, base.factor.rows, base.factor.rows)),
        moments_(product(backend, Op::plain, base.factor, base.projected)) {
    backend.syrk(Op::plain, base.factor, 0, gram_);
  }

  [[nodiscard]] Posterior at(double noise) const {
    const Array factor = clone(backend_, gram_);
    add_to_diagonal(backend_, factor, noise - base_.ridge);
    // Below the plain route's bound only a QR keeps the digits, at several times the cost.
    if (noise < std::ldexp(trace_, lowest_plain_exponent) || !backend_.cholesky(factor)) {
      return solve_factor(backend_, base_, noise);
    }
    backend_.clear_upper(factor);
    const Array projected = clone(backend_, moments_);
    backend_.trsm(Op::plain, factor, projected);
    return back_substitute(backend_, {factor, projected, base_.target_squares, noise});
  }

 private:
  Backend& backend_;
  GramFactor base_;
  double trace_;
  Array gram_;
  Array moments_;
};

}  // namespace

Posterior with_target_noises(Job& job, Posterior posterior, double observations, double trace) {
  // In units of `Posterior::cost`. A smaller gain is not worth another factor.
  constexpr double least_cost_gain = 4;
  Backend& backend = job.backend();
  if (posterior.form != Posterior::Form::primal)
    posterior = solve_factor(backend, posterior.gram_factor, posterior.noise);
  const auto cost = [&](const Posterior& of, Index output) {
    return observations * std::log(std::max(of.misfit[output], 1e-300)) + of.log_determinant;
  };
  const Index outputs = posterior.coefficients.cols;
  const NoiseLadder ladder(backend, posterior.gram_factor, trace);
  const Array coefficients = clone(backend, posterior.coefficients);
  std::vector<double> costs(posterior.misfit.size());
  for (Index output = 0; output < outputs; ++output) costs[output] = cost(posterior, output);
  std::vector<double> noises(costs.size(), posterior.noise);
  std::vector<Posterior::Noisier> noisier;

  bool rising = true;
  for (int rung = 1; rising; ++rung) {
    const double noise = std::ldexp(posterior.noise, 3 * rung);
    if (noise > 16 * trace) break;
    report_progress("solving", 0, 1);
    const Posterior other = ladder.at(noise);
    rising = false;
    for (Index output = 0; output < outputs; ++output) {
      if (other.misfit[output] <= 0) continue;  // A constant target.
      rising = rising || cost(other, output) < costs[output] + least_cost_gain;
      if (cost(other, output) > costs[output] - least_cost_gain) continue;
      costs[output] = cost(other, output);
      noises[output] = other.noise;
      posterior.misfit[output] = other.misfit[output];
      copy(backend, other.coefficients.col_range(output, 1), coefficients.col_range(output, 1));
    }
    noisier.push_back({other.noise, other.factor});
    std::erase_if(noisier,
                  [&](const auto& each) { return std::ranges::count(noises, each.noise) == 0; });
  }
  if (noisier.empty()) return posterior;
  for (const double noise : noises) {
    posterior.noise_numbers.push_back(
        std::ranges::upper_bound(noisier, noise, {}, &Posterior::Noisier::noise) - noisier.begin());
  }
  posterior.coefficients = coefficients;
  posterior.noisier = std::move(noisier);
  return posterior;
}

}  // namespace gprelm::detail
