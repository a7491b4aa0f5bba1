// The time to form an N x N matrix from H, which the 2023 paper compares between its two kernels.

#include <fmt/format.h>

#include <numeric>

#include "backend/array.hpp"
#include "backend/cpu.hpp"
#include "cpu/features.hpp"
#include "cpu/suites.hpp"
#include "harness.hpp"
#include "problem.hpp"

namespace gprelm::bench {
namespace {

using namespace detail;

/// Eq. 12.
void form_rbf(Backend& backend, ConstMatrix h, Matrix out) {
  const Array squares = make_array(backend, 1, h.cols);
  backend.column_squares(1, h, 0, squares);
  backend.syrk(Op::transposed, h, 0, out);
  backend.kernel({.gain = 0.5}, out, squares, squares, Part::lower, out);
}

/// Eq. 29. The loop is what `Backend::correlation_features` does after its sigmoids.
void form_correlation(Backend& backend, ConstMatrix h, Matrix out) {
  const Array phi = make_array(backend, h.rows + 1, h.cols);
  for (Index col = 0; col < h.cols; ++col) {
    const double* from = &h(0, col);
    double* z = &phi(0, col);
    const double mean = std::reduce(from, from + h.rows) / static_cast<double>(h.rows);
    for (Index i = 0; i < h.rows; ++i) z[i] = from[i] - mean;
    const double gain = correlation_gain(cpu::sum_of_squares(z, h.rows), mean, h.rows);
    for (Index i = 0; i < h.rows; ++i) z[i] *= gain;
    z[h.rows] = sqrt_half;
  }
  backend.syrk(Op::transposed, phi, 0, out);
}

using Form = void (*)(Backend&, ConstMatrix, Matrix);

/// Beside the SYRK that both kernels need.
void matrix(benchmark::State& state, Form form, Index rows, Index hidden) {
  const std::unique_ptr<Backend> backend = cpu::open(threads);
  const std::vector<double> values = uniform(hidden * rows, 1);
  const ConstMatrix h{values.data(), hidden, rows, hidden};
  const Array out = make_array(*backend, rows, rows);
  form(*backend, h, out);
  race(state, timed([&] { form(*backend, h, out); }),
       {{"syrk", timed([&] { backend->syrk(Op::transposed, h, 0, out); })}});
}

}  // namespace

void add_matrices(Index shrink) {
  const auto add_both = [&](Index full_rows, Index hidden) {
    const Index rows = ceil_div(full_rows, shrink);
    add(fmt::format("matrix/rbf/{}/{}", rows, hidden), 9,
        [=](auto& state) { matrix(state, form_rbf, rows, hidden); });
    add(fmt::format("matrix/correlation/{}/{}", rows, hidden), 9,
        [=](auto& state) { matrix(state, form_correlation, rows, hidden); });
  };
  for (const Index rows : {250, 500, 1000, 2000, 4000}) add_both(rows, 200);
  for (const Index hidden : {10, 50, 100, 150}) add_both(2000, hidden);
}

}  // namespace gprelm::bench
