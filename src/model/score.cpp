#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "fail.hpp"
#include "gprelm/gprelm.hpp"
#include "pass.hpp"

namespace gprelm {
namespace detail {
namespace {

/// Weighted sums over the rows, for one target.
struct Totals {
  Moments target{};
  double squares = 0;
  double absolute = 0;
  double hits = 0;  ///< Covered, or rightly classed.
  double log_loss = 0;
};

void add_classes(const Outputs& out, const HostMatrix& y, const HostMatrix& weights,
                 Totals& totals) {
  const Index classes = std::ssize(out.probability) / y.cols;
  for (Index row = 0; row < y.cols; ++row) {
    const auto label = static_cast<Index>(y(0, row));
    const double probability = label < 0 ? 0 : out.probability[row * classes + label];
    totals.hits += out.label[row] == label ? weights(0, row) : 0;
    totals.log_loss -= weights(0, row) * std::log(std::max(probability, 1e-15));
  }
}

void add_target(const Outputs& out, const HostMatrix& y, const HostMatrix& weights, Index target,
                Totals& totals) {
  for (Index row = 0; row < y.cols; ++row) {
    const Index at = row * y.rows + target;
    const double value = y(target, row);
    const double weight = weights(0, row);
    totals.target.merge({weight, value, 0, value, value});
    totals.squares += weight * (value - out.mean[at]) * (value - out.mean[at]);
    totals.absolute += weight * std::abs(value - out.mean[at]);
    totals.hits += out.lower[at] <= value && value <= out.upper[at] ? weight : 0;
  }
}

void set_regression_scores(const std::vector<Totals>& all, Scores& scores) {
  const auto targets = static_cast<double>(all.size());
  scores.rmse = scores.mae = scores.coverage = 0;
  double explained = 0;
  double varying = 0;
  for (const Totals& totals : all) {
    const double weight = totals.target.count;
    *scores.rmse += std::sqrt(totals.squares / weight) / targets;
    *scores.mae += totals.absolute / weight / targets;
    *scores.coverage += totals.hits / weight / targets;
    if (totals.target.spread == 0) continue;
    explained += 1 - totals.squares / totals.target.spread;
    ++varying;
  }
  if (varying > 0) scores.r2 = explained / varying;
}

}  // namespace
}  // namespace detail

Scores score(const Model& model, const Rows& rows, const PredictOptions& options) {
  using namespace detail;
  const Schema& schema = model.schema();
  const Index outputs = model.info().outputs;
  check_shapes(rows, schema);
  Job job(options.compute);
  const Moments weights = check_weights(job, rows);
  if (weights.count == 0) fail(Code::data, "there are no rows with a weight above 0 to score");
  check_values(job, rows.y, schema.targets, {.unknown_code = true});

  Scores scores{.rows = static_cast<Index>(weights.count)};
  std::vector<Totals> totals(schema.targets.size());
  const Index step = (Index{1} << 21) / outputs;
  for (Index first = 0; first < rows.x.rows; first += step) {
    const Rows part = slice(rows, first, std::min(step, rows.x.rows - first));
    const auto size = static_cast<std::size_t>(part.x.rows * outputs);
    std::vector<double> values(3 * size);
    std::vector<Index> labels(static_cast<std::size_t>(part.x.rows));
    const auto third = [&](std::size_t n) { return std::span(values).subspan(n * size, size); };
    const Outputs out = schema.classifies()
                            ? Outputs{.label = labels, .probability = third(0)}
                            : Outputs{.mean = third(0), .lower = third(1), .upper = third(2)};
    scores.warnings = model.predict(part.x, out, options);

    const HostMatrix y = job.fetch(part.y);
    const HostMatrix part_weights = job.fetch_weights(part);
    if (schema.classifies()) {
      add_classes(out, y, part_weights, totals.front());
    } else {
      for (Index m = 0; m < outputs; ++m) add_target(out, y, part_weights, m, totals[m]);
    }
  }

  if (schema.classifies()) {
    scores.accuracy = std::min(1.0, totals.front().hits / (weights.count * weights.mean));
    scores.log_loss = totals.front().log_loss / (weights.count * weights.mean);
  } else {
    set_regression_scores(totals, scores);
  }
  return scores;
}

}  // namespace gprelm
