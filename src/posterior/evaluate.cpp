#include "posterior/evaluate.hpp"

#include "encoding.hpp"
#include "fail.hpp"

namespace gprelm::detail {
namespace {

Network without_targets(const Network& network) { return {network.inputs, network.nodes}; }

}  // namespace

Evaluation evaluate(Job& job, const Network& network, const Posterior& posterior, const View& x,
                    Wanted wanted) {
  const Index outputs = posterior.coefficients.cols;
  const bool leverage = wanted == Wanted::leverage;
  const Array values = make_array(job.backend(), outputs + (leverage ? 2 : 1), x.rows);
  const Network features = without_targets(network);
  WholeTable source({.x = x});
  Pass pass(job, features, x.rows,
            {.spare_rows = leverage && posterior.dual ? posterior.factor.rows : 0});
  pass.run(source, {}, [&](const Block& block) {
    Backend& lane = block.lane;
    const Matrix out = values.col_range(block.first, block.phi.cols);
    lane.gemm(1, Op::transposed, posterior.coefficients, Op::plain, block.phi, 0,
              out.row_range(0, outputs));
    copy(lane, block.centring.row_range(1, 1), out.row_range(outputs, 1));
    if (!leverage) return;
    const Matrix last = out.row_range(outputs + 1, 1);
    if (posterior.dual) {
      lane.gemm(1, Op::plain, posterior.factor, Op::plain, block.phi, 0, block.spare);
      lane.column_squares(1 / posterior.noise, block.phi, 0, last);
      lane.column_squares(-1 / posterior.noise, block.spare, 1, last);
    } else {
      lane.trsm(Op::plain, posterior.factor, block.phi);
      lane.column_squares(1, block.phi, 0, last);
    }
  });
  return {download(job.backend(), values), outputs};
}

HostMatrix joint_leverage(Job& job, const Network& network, const Posterior& posterior,
                          const View& x) {
  Backend& backend = job.backend();
  const auto n = static_cast<double>(x.rows);
  job.require_room(2 * n * (n + static_cast<double>(network.width())),
                   fmt::format("the covariance of {} rows", x.rows), "ask for fewer at a time");
  WholeTable source({.x = x});
  const Array phi = collect(job, without_targets(network), source, x.rows);
  const Array joint = make_array(backend, x.rows, x.rows);
  if (posterior.dual) {
    const Array known = make_array(backend, posterior.factor.rows, x.rows);
    backend.gemm(1, Op::plain, posterior.factor, Op::plain, phi, 0, known);
    backend.syrk(Op::transposed, known, 0, joint);
    backend.syrk(Op::transposed, phi, -1, joint);
    backend.shift(0, 1 / posterior.noise, joint);
  } else {
    backend.trsm(Op::plain, posterior.factor, phi);
    backend.syrk(Op::transposed, phi, 0, joint);
  }
  HostMatrix result = download(backend, joint);
  for (Index j = 0; j < x.rows; ++j) {
    for (Index i = 0; i < j; ++i) result(i, j) = result(j, i);
  }
  return result;
}

HostMatrix gradients(Job& job, const Network& network, const Posterior& posterior, const View& x,
                     const View& mix) {
  const Network mixed{network.inputs, network.nodes, identity_terms(mix.cols)};
  const Index width = network.width();
  const Array result = make_array(job.backend(), std::ssize(network.inputs), x.rows);
  WholeTable source({.x = x, .y = mix});
  Pass pass(job, mixed, x.rows, {.spare_rows = width});
  pass.run(source, {}, [&](const Block& block) {
    block.lane.gemm(1, Op::plain, posterior.coefficients, Op::plain,
                    block.both.row_range(width, mix.cols), 0, block.spare);
    block.lane.pull_back(block.phi, block.centring, block.spare);
    block.lane.gemm(1, Op::transposed, pass.weights(), Op::plain,
                    block.spare.row_range(0, width - 1), 0,
                    result.col_range(block.first, block.phi.cols));
  });
  return download(job.backend(), result);
}

}  // namespace gprelm::detail
