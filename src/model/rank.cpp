// The numerical rank of a model's N x N matrix plus the noise.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/model.hpp"
#include "posterior/kernel_system.hpp"

namespace gprelm {
namespace detail {
namespace {

constexpr Index largest_side = 10240;

/// The N x N matrix has these eigenvalues, but for zeros.
std::vector<double> eigenvalues(Job& job, const Predictor& model, const GramFactor& gram_factor) {
  if (model.has_kernel()) {
    return model.kernel_system(job, model.posterior_on(job, false).basis)
        .eigenvalues(model.posterior.kernel);
  }
  Backend& backend = job.backend();

  job.require_room(2 * static_cast<double>(gram_factor.factor.size()), "the rank",
                   "use more memory");
  const Array gram = make_array(backend, gram_factor.factor.cols, gram_factor.factor.cols);
  backend.syrk(Op::transposed, borrow(backend, gram_factor.factor), 0, gram);
  add_to_diagonal(backend, gram, -gram_factor.ridge);
  return backend.eigendecompose(gram, false);
}

}  // namespace
}  // namespace detail

std::optional<Index> Model::rank(const Compute& compute, const ProgressCallback& progress) const {
  using namespace detail;
  const Call call(progress);
  const Predictor& model = predictor_of(*this);
  const TrainingState& training = training_of(*this, "rank");
  Job job(compute);
  const Index rows = info().rows;
  const double tolerance = static_cast<double>(rows) * DBL_EPSILON;
  const double noise = std::pow(model.sigma / model.kernel_rows.scale, 2);
  // The margins cover the errors of the two estimates. Jitter would hide a small eigenvalue.
  if (noise > 4 * tolerance * training.largest_eigenvalue) return rows;
  if (model.has_variance() && info().jitter == 0 && info().condition * tolerance < 1e-4)
    return rows;

  const Index side = std::max(model.kernel_rows.x.cols, training.gram_factor.factor.cols);
  if (side > largest_side) return std::nullopt;
  std::vector<double> values;
  job.run({10 * std::pow(side, 3)},
          [&] { values = eigenvalues(job, model, training.gram_factor); });
  const double least = tolerance * (values.back() + noise);
  if (noise > least) return rows;
  return std::min<Index>(
      rows, std::ranges::count_if(values, [&](double value) { return value + noise > least; }));
}

}  // namespace gprelm
