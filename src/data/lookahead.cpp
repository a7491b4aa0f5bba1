#include "data/lookahead.hpp"

#include <utility>

#include "data/checks.hpp"

namespace gprelm::detail {

Lookahead::Lookahead(Job& job, Source& source, const Schema& schema, Index most) : source_(source) {
  auto& [x, y, weights, groups, times] = copy_;
  source.rewind();
  while ((waiting_ = source.next())) {
    const Rows& rows = *waiting_;
    if (rows.x.rows == 0 && rows.y.rows == 0) continue;
    check_shapes(rows, schema);
    if (rows.x.rows > most - x.cols) return;
    append_columns(job.fetch(rows.x), x);
    append_columns(job.fetch(rows.y), y);
    append_columns(job.fetch_weights(rows), weights);
    weighted_ = weighted_ || rows.weights.data != nullptr;
    if (rows.groups.data != nullptr) append_columns(job.fetch(rows.groups), groups);
    if (rows.times.data != nullptr) append_columns(job.fetch(rows.times), times);
  }
  ended_ = true;
}

Rows Lookahead::copied() const {
  const auto view = [](const HostMatrix& matrix) {
    return matrix.cols > 0 ? matrix.table() : View{};
  };
  const auto& [x, y, weights, groups, times] = copy_;
  return {view(x), view(y), weighted_ ? view(weights) : View{}, view(groups), view(times)};
}

std::optional<Rows> Lookahead::whole() const {
  return ended_ && copy_.front().cols > 0 ? std::optional(copied()) : std::nullopt;
}

Rows Lookahead::front() const {
  return copy_.front().cols > 0 ? copied() : waiting_.value_or(Rows{});
}

std::optional<Rows> Lookahead::next() {
  if (!std::exchange(copy_given_, true) && copy_.front().cols > 0) return copied();
  if (waiting_ || ended_) return std::exchange(waiting_, std::nullopt);
  return source_.next();
}

}  // namespace gprelm::detail
