#include "data/prepared_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "base/method.hpp"
#include "data/checks.hpp"
#include "data/whole_table.hpp"

namespace gprelm::detail {

double time_block_for(const Sample& sample) {
  constexpr double blocks = 96;
  std::vector<double> times = sample.times;
  std::ranges::sort(times);
  // A stray time must not make one block of all the others.
  const double span = times[times.size() - 1 - times.size() / 20] - times[times.size() / 20];
  return std::max((span > 0 ? span : times.back() - times.front()) / blocks, 1e-100);
}

double transformed(Transform transform, double value) {
  if (transform == Transform::none) return value;
  return transform == Transform::log ? std::log(value) : std::log1p(value);
}

PreparedRows::PreparedRows(Job& job, Source& source, Preparation preparation)
    : job_(job), source_(source), preparation_(std::move(preparation)) {}

void PreparedRows::rewind() {
  source_.rewind();
  rest_.reset();
  done_ = negligible_ = 0;
}

std::optional<Rows> PreparedRows::next() {
  std::optional<Rows> rows = rest_ ? std::exchange(rest_, std::nullopt) : source_.next();
  if (!rows || rows->x.rows <= 0) return rows;
  const bool changes = preparation_.transform != Transform::none || preparation_.time_block > 0 ||
                       preparation_.takes ||
                       (preparation_.least_weight > 0 && rows->weights.data != nullptr);
  if (changes && rows->y.cols > 0) {
    check_shapes(*rows, rows->x.cols, rows->y.cols);
    const Index most = std::max<Index>((Index{1} << 21) / rows->y.cols, 1);
    if (rows->x.rows > most) {
      rest_ = slice(*rows, most, rows->x.rows - most);
      rows = slice(*rows, 0, most);
    }
    prepare(*rows);
  }
  done_ += rows->x.rows;
  return rows;
}

void PreparedRows::prepare(Rows& rows) {
  placed_.clear();
  const Index count = rows.x.rows;
  HostMatrix groups = fetch_or_nan(rows.groups, count);
  const HostMatrix times = fetch_or_nan(rows.times, count);
  if (preparation_.time_block > 0 && rows.times.data != nullptr) {
    for (Index row = 0; row < count; ++row) {
      // The survey refuses a time that is not finite, and must not blame its group.
      const double block = std::floor(times(0, row) / preparation_.time_block);
      groups(0, row) = Rule{}.allows(block) ? block : 0;
    }
    rows.groups = place(groups, rows.x);
  }

  HostMatrix weights = job_.fetch_weights(rows);
  for (Index row = 0; row < count; ++row) {
    double& weight = weights(0, row);
    const bool negligible =
        rows.weights.data != nullptr && weight > 0 && weight < preparation_.least_weight;
    negligible_ += negligible ? 1 : 0;
    if (negligible || (preparation_.takes && !preparation_.takes(groups(0, row), times(0, row))))
      weight = 0;
  }
  if (preparation_.transform != Transform::none) transform_targets(rows, weights);
  if (preparation_.takes || rows.weights.data != nullptr)
    rows.weights = place(std::move(weights), rows.x);
}

void PreparedRows::transform_targets(Rows& rows, const HostMatrix& weights) {
  const Transform transform = preparation_.transform;
  const double bound = transform == Transform::log ? 0 : -1;
  HostMatrix y = job_.fetch(rows.y);
  for (Index at = 0; double& value : y.values) {
    const Index row = at++ / y.rows;
    if (!Rule{}.allows(value)) continue;  // The survey will refuse it.
    if (value <= bound && weights(0, row) > 0) {
      fail_at({"y", done_ + row, (at - 1) % y.rows},
              "row {} has the target {}, but the transform {} needs targets above {}{}",
              done_ + row + 1, value, name_of(transform), bound,
              value > -1 ? "; log1p takes zeros" : "");
    }
    value = value > bound ? transformed(transform, value) : 0;
  }
  rows.y = place(std::move(y), rows.x);
}

HostMatrix PreparedRows::fetch_or_nan(const View& column, Index rows) {
  return column.data == nullptr ? HostMatrix(1, rows, NAN) : job_.fetch(column);
}

View PreparedRows::place(HostMatrix values, const View& beside) {
  const ConstArray& array =
      placed_.emplace_back(share(job_.home_of(beside), shared_array(std::move(values))));
  return View::row_major(array.data, array.cols, array.rows, beside.device);
}

}  // namespace gprelm::detail
