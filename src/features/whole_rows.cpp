#include "features/whole_rows.hpp"

namespace gprelm::detail {

WholeRows::WholeRows(Backend& backend, const Network& network, Index rows)
    : group_(kernel_group(network)), features_(make_array(backend, network.width(), rows)) {
  if (group_ == nullptr) return;
  points_ = make_array(backend, group_->prior().stretch.rows, rows);
  squares_ = make_array(backend, 1, rows);
}

double WholeRows::height(const Network& network) {
  const KernelGroup* group = kernel_group(network);
  return static_cast<double>(network.width() +
                             (group == nullptr ? 0 : group->prior().stretch.rows + 1));
}

void WholeRows::add(const Block& block) const {
  copy(block.lane, block.phi, features_.col_range(block.first, block.count));
  if (group_ == nullptr) return;
  const Points own = group_->points_in(block.memo);
  copy(block.lane, own.values, points_.col_range(block.first, block.count));
  copy(block.lane, own.squares, squares_.col_range(block.first, block.count));
}

void WholeRows::prior_covariance(const Block& block, Matrix out) const {
  const Index others = features_.rows - group_->width();
  kernel_values(block.lane, group_->prior().kernel, {points_, squares_},
                group_->points_in(block.memo), out);
  block.lane.gemm(1, Op::transposed, features_.row_range(0, others), Op::plain,
                  block.phi.row_range(0, others), group_->row_trace(), out);
}

Array WholeRows::missed_covariance(Backend& backend) const {
  if (group_ == nullptr) return {};
  Array missed = make_array(backend, points_.cols, points_.cols);
  backend.syrk(Op::transposed, points_, 0, missed);
  kernel_matrix(backend, group_->prior().kernel, missed, squares_, Part::lower, missed);
  backend.syrk(Op::transposed,
               features_.row_range(features_.rows - group_->width(), group_->width()),
               -group_->row_trace(), missed);
  scale(backend, missed, -1);
  return missed;
}

}  // namespace gprelm::detail
