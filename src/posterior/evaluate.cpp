#include "posterior/evaluate.hpp"

#include "data/encoding.hpp"
#include "posterior/kernel_basis.hpp"

namespace gprelm::detail {
namespace {

using Form = Posterior::Form;

/// What the coefficients multiply: the block's features, or its kernel values. In the dual forms,
/// `prior` gets each row's prior variance unless it is empty.
Matrix regressors(Block& block, const Posterior& posterior, Matrix prior) {
  Backend& lane = block.lane;
  if (posterior.form != Form::kernel) {
    if (posterior.form == Form::dual && !prior.empty()) lane.column_squares(1, block.phi, 0, prior);
    return block.phi;
  }
  const KernelBasis::Comparison comparison = posterior.basis->compare(block);
  posterior.basis->kernel_values(lane, posterior.kernel, comparison, comparison.products);
  if (!prior.empty()) self_kernel(lane, posterior.kernel, comparison.squares, prior);
  return comparison.products;
}

/// Columns whose products are the rows' joint leverages (primal), or what Eq. 15 takes off their
/// prior covariance. It destroys `values`.
Matrix whitened(Block& block, const Posterior& posterior, Matrix values) {
  if (posterior.form != Form::dual) {
    block.lane.trsm(Op::plain, posterior.factor, values);
    return values;
  }
  const Matrix known = block.take(posterior.factor.rows);
  block.lane.gemm(1, Op::plain, posterior.factor, Op::plain, values, 0, known);
  return known;
}

ConstMatrix factor_numbered(const Posterior& posterior, Index number) {
  return number == 0 ? posterior.factor : posterior.noisier[number - 1].factor;
}

void estimate_leverages(Block block, const Posterior& sketch, Matrix leverage) {
  const Matrix projections = block.take(sketch.factor.cols);
  for (Index number = 0; number < leverage.rows; ++number) {
    block.lane.gemm(1, Op::transposed, factor_numbered(sketch, number), Op::plain, block.phi, 0,
                    projections);
    block.lane.column_squares(1, projections, 0, leverage.row_range(number, 1));
  }
}

/// The lower triangle of the prior covariance of a block's rows.
void prior_covariance(Block block, const Posterior& posterior, Matrix out) {
  Backend& lane = block.lane;
  if (posterior.form == Form::dual) return lane.syrk(Op::transposed, block.phi, 0, out);
  const KernelBasis::Comparison comparison = posterior.basis->compare(block);
  lane.syrk(Op::transposed, comparison.rows, 0, out);
  kernel_matrix(lane, posterior.kernel, out, comparison.squares, Part::lower, out);
  scale(lane, out.diagonal(), 1 + posterior.relative_jitter);
}

/// From derivatives with respect to a block's `regressors`, and to its rows' prior variances unless
/// `own` is empty, to those with respect to the network's inputs. It destroys `pulls`.
void pull_to_inputs(const FeatureMap& map, Block block, const Posterior& posterior, Matrix pulls,
                    ConstMatrix own, Matrix out) {
  if (posterior.form != Form::kernel) return map.pull_back(block, pulls, out, own);
  const KernelBasis& basis = *posterior.basis;
  const Matrix slopes = block.take(block.phi.rows);
  const KernelBasis::Comparison comparison = basis.compare(block);
  pull_through_kernel(block.lane, posterior.kernel, {basis.rows, basis.squares},
                      {comparison.rows, comparison.squares},
                      {pulls, own, 1 + posterior.relative_jitter}, comparison.products, slopes);
  map.pull_back(block, slopes, out);
}

}  // namespace

Index evaluation_height(const Posterior& posterior, Wanted wanted) {
  if (posterior.form == Form::kernel) return posterior.basis->compare_height();
  if (posterior.sketched) return posterior.factor.cols;
  const bool needs_room = posterior.form == Form::dual || !posterior.noisier.empty();
  return needs_room && wanted == Wanted::leverage ? posterior.factor.rows : 0;
}

void evaluate(Block block, const Posterior& posterior, Matrix means, Matrix leverage) {
  Backend& lane = block.lane;
  const Matrix values = regressors(block, posterior, leverage);
  lane.gemm(1, Op::transposed, posterior.coefficients, Op::plain, values, 0, means);
  if (leverage.empty()) return;
  if (posterior.sketched) return estimate_leverages(block, posterior, leverage);
  const Matrix spare = leverage.rows > 1 ? block.take(values.rows) : Matrix{};
  for (Index number = 1; number < leverage.rows; ++number) {
    copy(lane, values, spare);
    lane.trsm(Op::plain, posterior.noisier[number - 1].factor, spare);
    lane.column_squares(1, spare, 0, leverage.row_range(number, 1));
  }
  const Matrix white = whitened(block, posterior, values);
  if (posterior.form == Form::primal) {
    lane.column_squares(1, white, 0, leverage.row_range(0, 1));
  } else {
    lane.column_squares(-1 / posterior.noise, white,
                        (1 + posterior.relative_jitter) / posterior.noise, leverage);
  }
}

void evaluate(const Block& block, const Posterior& posterior, Wanted wanted, Matrix out) {
  const Index outputs = posterior.coefficients.cols;
  const Matrix gains = out.row_range(outputs, 1);
  if (block.centring.empty()) {
    fill(block.lane, gains, 1);
  } else {
    copy(block.lane, block.centring.row_range(1, 1), gains);
  }
  if (wanted == Wanted::mean) return evaluate(block, posterior, out.row_range(0, outputs), {});
  evaluate(block, posterior, out.row_range(0, outputs), out.row_range(outputs + 1, 1));
  if (block.missed.empty()) {
    fill(block.lane, out.row_range(outputs + 2, 1), 0);
  } else {
    copy(block.lane, block.missed, out.row_range(outputs + 2, 1));
  }
}

Evaluation evaluate(Job& job, const Network& network, const Posterior& posterior, const View& x,
                    Wanted wanted, const View& groups) {
  const Index outputs = posterior.coefficients.cols;
  const Array values = make_array(job.backend(), evaluation_rows(outputs, wanted), x.rows);
  const Network features = network.with_targets({});
  WholeTable source({.x = x, .groups = groups});
  Pass pass(job, features, x.rows, {.spare_rows = evaluation_height(posterior, wanted)});
  pass.run(source, {}, [&](const Block& block) {
    evaluate(block, posterior, wanted, values.col_range(block.first, block.count));
  });
  return {to_host(job.backend(), values), outputs};
}

Array joint_leverage(Backend& backend, const Posterior& posterior, Matrix features) {
  const Index rows = features.cols;
  const Index height = evaluation_height(posterior, Wanted::leverage);
  const Array room = make_array(backend, Block::room(height, rows), 1);
  Block block{.lane = backend, .count = rows, .spare = room.data, .phi = features};
  Array joint = make_array(backend, rows, rows);
  const bool primal = posterior.form == Form::primal;
  if (!primal) prior_covariance(block, posterior, joint);
  backend.syrk(Op::transposed, whitened(block, posterior, regressors(block, posterior, {})),
               primal ? 0 : -1, joint);
  if (!primal) scale(backend, joint, -1 / posterior.noise);
  return joint;
}

Index gradient_height(const Network& network, const Posterior& posterior) {
  const KernelBasis* basis = posterior.basis.get();
  return 1 + network.width() + FeatureMap::pull_back_height(network) +
         (basis == nullptr ? 0 : basis->compare_height() + basis->size());
}

void gradients(const FeatureMap& map, Block block, const Posterior& posterior, ConstMatrix mix,
               Matrix out) {
  const Matrix pulls = block.take(posterior.coefficients.rows);
  block.lane.gemm(1, Op::plain, posterior.coefficients, Op::plain, mix, 0, pulls);
  pull_to_inputs(map, block, posterior, pulls, {}, out);
}

void gradients(const FeatureMap& map, Block block, const Posterior& posterior, Index output,
               Matrix out) {
  const Matrix ones = block.take(1);
  fill(block.lane, ones, 1);
  const Matrix pulls = block.take(posterior.coefficients.rows);
  block.lane.gemm(1, Op::plain, posterior.coefficients.col_range(output, 1), Op::plain, ones, 0,
                  pulls);
  pull_to_inputs(map, block, posterior, pulls, {}, out);
}

Index leverage_gradient_height(const Network& network, const Posterior& posterior) {
  return gradient_height(network, posterior) + evaluation_height(posterior, Wanted::leverage) + 1;
}

void leverage_gradients(const FeatureMap& map, Block block, const Posterior& posterior,
                        Index number, Matrix leverage, Matrix out) {
  Backend& lane = block.lane;
  const ConstMatrix factor = factor_numbered(posterior, number);
  const double precision = 1 / posterior.noise_numbered(number);
  const Matrix own = block.take(1);
  fill(lane, own, precision);
  const Matrix pulls = block.take(posterior.coefficients.rows);
  Block spare = block;
  copy(lane, regressors(spare, posterior, leverage), pulls);
  if (posterior.form == Form::dual) {
    const Matrix known = whitened(spare, posterior, pulls);
    lane.column_squares(-precision, known, precision, leverage);
    lane.gemm(-2 * precision, Op::transposed, factor, Op::plain, known, 2 * precision, pulls);
  } else {
    const bool primal = posterior.form == Form::primal;
    const double sign = primal ? 1 : -precision;
    lane.trsm(Op::plain, factor, pulls);
    lane.column_squares(sign, pulls, primal ? 0 : (1 + posterior.relative_jitter) * precision,
                        leverage);
    lane.trsm(Op::transposed, factor, pulls);
    scale(lane, pulls, 2 * sign);
  }
  if (!block.missed.empty()) lane.add(precision, Op::plain, block.missed, 1, leverage);
  pull_to_inputs(map, block, posterior, pulls, own, out);
}

HostMatrix gradients(Job& job, const Network& network, const Posterior& posterior, const View& x,
                     const View& mix) {
  const Network mixed = network.with_targets(identity_terms(mix.cols));
  const Array result = make_array(job.backend(), std::ssize(network.inputs), x.rows);
  WholeTable source({.x = x, .y = mix});
  Pass pass(job, mixed, x.rows, {.spare_rows = gradient_height(network, posterior)});
  pass.run(source, {}, [&](const Block& block) {
    gradients(pass.map(), block, posterior, block.both.row_range(network.width(), mix.cols),
              result.col_range(block.first, block.count));
  });
  return download(job.backend(), result);
}

}  // namespace gprelm::detail
