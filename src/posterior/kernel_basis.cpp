#include "posterior/kernel_basis.hpp"

namespace gprelm::detail {

KernelBasis::KernelBasis(Job& job, const Network& network, const View& x, bool centred) {
  Backend& backend = job.backend();
  WholeTable source({.x = x});
  const Array hidden = collect(job, network.for_new_rows(), source, x.rows);
  const Array unit = make_array(backend, 1, x.rows);
  fill(backend, unit, 1);
  if (centred) {
    const Array mean = make_array(backend, hidden.rows, 1);
    backend.gemm(1 / static_cast<double>(x.rows), Op::plain, hidden, Op::transposed, unit, 0, mean);
    backend.gemm(-1, Op::plain, mean, Op::plain, unit, 1, hidden);
    centre = mean;
  }
  const Array norms = make_array(backend, 1, x.rows);
  backend.column_squares(1, hidden, 0, norms);
  rows = hidden;
  squares = norms;
}

KernelBasis KernelBasis::last(Index count) const {
  KernelBasis part = *this;
  for (ConstMatrix* matrix : {&part.rows, &part.squares}) {
    *matrix = matrix->col_range(size() - count, count);
  }
  return part;
}

KernelBasis::Comparison KernelBasis::compare(Block& block) const {
  Backend& lane = block.lane;
  Comparison result{block.phi, block.take(1), block.take(size())};
  if (!centre.empty()) {
    result.rows = block.take(rows.rows);
    copy(lane, block.phi, result.rows);
    fill(lane, result.squares, 1);
    lane.gemm(-1, Op::plain, centre, Op::plain, result.squares, 1, result.rows);
  }
  lane.column_squares(1, result.rows, 0, result.squares);
  lane.gemm(1, Op::transposed, rows, Op::plain, result.rows, 0, result.products);
  return result;
}

}  // namespace gprelm::detail
