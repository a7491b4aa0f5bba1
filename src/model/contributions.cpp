#include "model/contributions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/fail.hpp"
#include "base/random.hpp"
#include "data/checks.hpp"
#include "model/model.hpp"

namespace gprelm {
namespace detail {
namespace {

constexpr Index reference_count = 16;

/// One value for each of `reference_count` equal parts of a column's distribution.
std::vector<double> typical_values(const Sample& rows, Index col, bool categories) {
  // A missing value sorts last.
  std::vector<std::pair<double, double>> sorted;
  sorted.reserve(rows.counts.size());
  for (Index row = 0; row < rows.size(); ++row) {
    sorted.emplace_back(std::isnan(rows.x(col, row)) ? HUGE_VAL : rows.x(col, row),
                        rows.counts[row]);
  }
  std::ranges::sort(sorted);
  constexpr Index points = 15;  // In each part.
  const double step = rows.total_count() / (reference_count * points);
  std::vector<double> values;
  std::vector<double> part;
  double below = 0;
  for (Index taken = 0; const auto& [value, count] : sorted) {
    for (below += count; (static_cast<double>(taken) + 0.5) * step < below; ++taken) {
      part.push_back(value == HUGE_VAL ? NAN : value);
      if (std::ssize(part) < points) continue;
      const double middle = part[points / 2];
      values.push_back(categories || std::isnan(middle) ? middle : moments_of(part).mean);
      part.clear();
    }
  }
  // In a tiny table, a part is one row's value.
  if (!categories && rows.size() < 4 * reference_count) {
    const double mean = moments_of(values).mean;
    for (double& value : values) value = std::lerp(value, mean, 0.05);
  }
  return values;
}

/// From each reference row two paths lead to a row, changing one input at a time: in a random
/// order, and in its reverse. An input's contribution is the mean of what its steps change. A pair
/// of paths shares any interaction of two inputs exactly.
class Paths {
 public:
  Paths(const Model& model, const PredictOptions& options)
      : model_(model),
        options_(options),
        references_(reference_rows(model)),
        outputs_(model.info().outputs) {
    const Network& network = predictor_of(model).network;
    std::set<Index> used;
    for (const Term& term : network.inputs) {
      for (const Index column : columns_of(term, network.effects)) used.insert(column);
    }
    Random random(0, Random::Purpose::contributions, 1);
    std::vector<Index> order(used.begin(), used.end());
    for (Index reference = 0; reference < references_.cols; ++reference) {
      random.shuffle(order);
      for (int direction = 0; direction < 2; ++direction) {
        steps_.push_back({reference, -1});
        for (const Index column : order) steps_.push_back({reference, column});
        std::ranges::reverse(order);
      }
    }
  }

  /// How many rows make a few seconds' work at most.
  [[nodiscard]] Index rows_at_once() const {
    return std::max<Index>(1, points_at_once() / std::ssize(steps_));
  }

  /// `x` has a row to a column, and `out` starts as zeros.
  void explain(const HostMatrix& x, std::span<double> out) const {
    const Index each = std::ssize(steps_);
    const double share = 0.5 / static_cast<double>(references_.cols);
    std::vector<double> point;
    std::vector<double> last(static_cast<std::size_t>(outputs_));
    for (Index first = 0; first < x.cols * each; first += points_at_once()) {
      HostMatrix points(x.rows, std::min(points_at_once(), x.cols * each - first));
      for (Index at = 0; at < points.cols; ++at) {
        const auto [reference, column] = steps_[(first + at) % each];
        if (column < 0) {
          const auto start = column_of(references_, reference);
          point.assign(start.begin(), start.end());
        } else {
          point[column] = x(column, (first + at) / each);
        }
        std::ranges::copy(point, &points(0, at));
      }
      const HostMatrix means = means_at(points);
      for (Index at = 0; at < points.cols; ++at) {
        const Index column = steps_[(first + at) % each].column;
        for (Index output = 0; output < outputs_; ++output) {
          const double before = std::exchange(last[output], means(output, at));
          const auto own = out.subspan(((first + at) / each * outputs_ + output) * (x.rows + 1));
          own[column < 0 ? x.rows : column] += share * (last[output] - (column < 0 ? 0 : before));
        }
      }
    }
  }

 private:
  struct Move {
    Index reference;
    Index column;  ///< -1 at the start of a path.
  };

  [[nodiscard]] Index points_at_once() const {
    return std::clamp<Index>((Index{1} << 22) / (references_.rows + outputs_), 1, Index{1} << 14);
  }

  [[nodiscard]] HostMatrix means_at(const HostMatrix& points) const {
    HostMatrix means(outputs_, points.cols);
    model_.predict(points.table(),
                   model_.schema().classifies() ? Outputs{.probability = means.values}
                                                : Outputs{.mean = means.values},
                   options_);
    return means;
  }

  const Model& model_;
  const PredictOptions& options_;
  HostMatrix references_;
  Index outputs_;
  std::vector<Move> steps_;
};

}  // namespace

HostMatrix reference_rows(const Model& model) {
  const Predictor& predictor = predictor_of(model);
  if (predictor.reference_rows.cols > 0) return predictor.reference_rows;
  const Sample& kept = training_of(model, "explaining a prediction").rows.kept.rows;
  HostMatrix rows(predictor.inputs(), reference_count);
  Random random(0, Random::Purpose::contributions);
  for (Index col = 0; col < rows.rows; ++col) {
    std::vector<double> values =
        typical_values(kept, col, !predictor.schema.inputs[col].categories.empty());
    random.shuffle(values);
    for (Index row = 0; row < rows.cols; ++row) rows(col, row) = values.at(row);
  }
  return rows;
}

}  // namespace detail

std::vector<std::string> Model::contributions(const View& given, std::span<double> out,
                                              const PredictOptions& options) const {
  using namespace detail;
  const Call call(options.progress);
  const View x = given.with_strides();
  check_shape(x, "x", info().inputs);
  const Index each = info().outputs * (info().inputs + 1);
  if (static_cast<double>(out.size()) != static_cast<double>(x.rows) * static_cast<double>(each)) {
    fail(Code::data, "the result has room for {} values, not {} x {}", out.size(), x.rows, each);
  }
  Job job(options.compute);
  predictor_of(*this).check_inputs(job, x);
  const Paths paths(*this, options);
  std::ranges::fill(out, 0);
  for (Index first = 0; first < x.rows; first += paths.rows_at_once()) {
    report_progress("explaining", first, x.rows);
    const Index count = std::min(paths.rows_at_once(), x.rows - first);
    paths.explain(job.fetch(x.slice(first, count)), out.subspan(first * each, count * each));
  }
  return job.warnings();
}

}  // namespace gprelm
