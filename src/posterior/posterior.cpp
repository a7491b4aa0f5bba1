#include "posterior/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gprelm::detail {

Posterior Posterior::on_host(Backend& backend) const {
  Posterior result = *this;
  result.coefficients = to_host(backend, coefficients);
  if (form == Form::kernel) {
    result.basis = nullptr;
    result.factor = {};
    return result;
  }
  result.factor = to_host(backend, factor);
  for (Noisier& each : result.noisier) each.factor = to_host(backend, each.factor);
  result.gram_factor.factor =
      form == Form::primal ? result.factor : to_host(backend, gram_factor.factor);
  result.gram_factor.projected = to_host(backend, gram_factor.projected);
  return result;
}

Posterior Posterior::on(Backend& backend) const {
  Posterior result = *this;
  result.gram_factor = {.rounded = gram_factor.rounded};
  if (backend.device() == host) return result;
  result.coefficients = borrow(backend, coefficients);
  result.factor = borrow(backend, factor);
  for (Noisier& each : result.noisier) each.factor = borrow(backend, each.factor);
  return result;
}

Posterior Posterior::with_noise(Index number) const {
  Posterior result = *this;
  result.noisier.clear();
  result.noise_numbers.clear();
  if (number == 0) return result;
  result.noise = noisier[number - 1].noise;
  result.factor = noisier[number - 1].factor;
  return result;
}

double Posterior::cost(double observations, Index outputs) const {
  const double total = std::accumulate(misfit.begin(), misfit.begin() + outputs, 0.0);
  return observations * std::log(std::max(total, 1e-300)) + log_determinant;
}

void set_evidence(Backend& backend, ConstMatrix factor, std::vector<double> misfit,
                  const std::vector<double>& target_squares, Posterior& posterior) {
  set_evidence(download(backend, factor.diagonal()).values, std::move(misfit), target_squares,
               posterior);
}

void set_evidence(std::span<const double> pivots, std::vector<double> misfit,
                  const std::vector<double>& target_squares, Posterior& posterior) {
  // A misfit is known only to a small multiple of the rounding error in y'y.
  for (std::size_t output = 0; output < misfit.size(); ++output) {
    misfit[output] = std::max(misfit[output], 1e-12 * target_squares[output]);
  }
  posterior.misfit = std::move(misfit);
  posterior.log_determinant = 0;
  for (const double pivot : pivots) {
    posterior.log_determinant += std::log(pivot * pivot / posterior.noise);
  }
}

double digits_left(double condition) { return std::max(0.0, 16 - std::log10(condition)); }

Array product(Backend& backend, Op op, ConstMatrix a, ConstMatrix b) {
  Array result = make_array(backend, op == Op::plain ? a.rows : a.cols, b.cols);
  backend.gemm(1, op, a, Op::plain, b, 0, result);
  return result;
}

std::vector<double> squares_of(Backend& backend, ConstMatrix matrix) {
  const Array squares = make_array(backend, 1, matrix.cols);
  backend.column_squares(1, matrix, 0, squares);
  return download(backend, squares).values;
}

}  // namespace gprelm::detail
