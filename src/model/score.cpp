#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "data/callers_rows.hpp"
#include "data/checks.hpp"
#include "data/whole_table.hpp"
#include "model/auc.hpp"
#include "model/model.hpp"
#include "model/tally.hpp"

namespace gprelm {
namespace detail {

void Tally::add_mean(Index target, double truth, double mean, double weight) {
  Target& sums = targets_[target];
  sums.truth.merge({weight, truth, 0, truth, truth});
  sums.squares += weight * (truth - mean) * (truth - mean);
  sums.absolute += weight * std::abs(truth - mean);
}

Scores Tally::scores() const {
  if (classes_) return {.rows = rows_, .accuracy = right_ / weight_};
  Scores scores{.rows = rows_, .rmse = 0, .mae = 0};
  const auto targets = static_cast<double>(targets_.size());
  double explained = 0;
  double varying = 0;
  for (const Target& sums : targets_) {
    *scores.rmse += std::sqrt(sums.squares / weight_) / targets;
    *scores.mae += sums.absolute / weight_ / targets;
    if (sums.truth.squared_deviations == 0) continue;
    explained += 1 - sums.squares / sums.truth.squared_deviations;
    ++varying;
  }
  if (varying > 0) scores.r2 = explained / varying;
  return scores;
}

namespace {

class Scorer {
 public:
  Scorer(const Model& model, const PredictOptions& options)
      : model_(model),
        options_(options),
        job_(options.compute),
        tally_(model.schema()),
        auc_(model.schema().classifies() ? model.info().outputs : 1) {}

  void add(const Rows& rows) {
    const Schema& schema = model_.schema();
    check_shapes(rows, schema);
    check_weights(job_, rows, seen_);
    check_values(job_, rows.x, "x", schema.inputs, input_allowance(predictor_of(model_).impute), {},
                 seen_);
    check_values(job_, rows.y, "y", schema.targets, {.unknown_code = true}, {}, seen_);
    const Index step = (Index{1} << 21) / model_.info().outputs;
    for (Index first = 0; first < rows.x.rows; first += step) {
      add_part(slice(rows, first, std::min(step, rows.x.rows - first)));
    }
    seen_ += rows.x.rows;
  }

  [[nodiscard]] Scores result() {
    if (tally_.weight() == 0) fail(Code::data, "there are no rows with a weight above 0 to score");
    Scores scores = tally_.scores();
    if (model_.schema().classifies()) {
      scores.log_loss = log_loss_ / tally_.weight();
      scores.auc = auc_.result();
    } else if (model_.info().has_variance) {
      const double weight = tally_.weight() * static_cast<double>(model_.info().outputs);
      scores.coverage = std::min(1.0, covered_ / weight);
      scores.interval_score = interval_scores_ / weight;
    }
    scores.warnings = job_.warnings();
    return scores;
  }

 private:
  void add_part(const Rows& rows) {
    const Index outputs = model_.info().outputs;
    const bool classes = model_.schema().classifies();
    const bool bounds = !classes && model_.info().has_variance;
    std::vector<double> values(static_cast<std::size_t>(rows.x.rows * outputs));
    std::vector<double> lower(bounds ? values.size() : 0);
    std::vector<double> upper(lower.size());
    std::vector<Index> labels(static_cast<std::size_t>(rows.x.rows));
    const Outputs out = classes ? Outputs{.label = labels, .probability = values}
                                : Outputs{.mean = values, .lower = lower, .upper = upper};
    for (std::string& warning : model_.predict(rows.x, out, options_))
      job_.warn(std::move(warning));

    const HostMatrix y = job_.fetch(rows.y);
    const HostMatrix weights = job_.fetch_weights(rows);
    for (Index row = 0; row < y.cols; ++row) {
      const double weight = weights(0, row);
      tally_.add_row(weight);
      if (classes) {
        const auto label = static_cast<Index>(y(0, row));
        tally_.add_label(labels[row] == label, weight);
        auc_.add(std::span(values).subspan(row * outputs, outputs), label, weight);
        log_loss_ -=
            weight * std::log(std::max(label < 0 ? 0 : values[row * outputs + label], 1e-15));
        continue;
      }
      for (Index target = 0; target < outputs; ++target) {
        const Index at = row * outputs + target;
        const double truth = y(target, row);
        tally_.add_mean(target, truth, values[at], weight);
        if (!bounds) continue;
        const double miss = std::max({lower[at] - truth, truth - upper[at], 0.0});
        covered_ += miss == 0 ? weight : 0;
        interval_scores_ += weight * (upper[at] - lower[at] + 2 * miss / (1 - options_.level));
      }
    }
  }

  const Model& model_;
  const PredictOptions& options_;
  Job job_;
  Tally tally_;
  AucTally auc_;
  double interval_scores_ = 0;
  Index seen_ = 0;
  double covered_ = 0;
  double log_loss_ = 0;
};

}  // namespace
}  // namespace detail

Scores score(const Model& model, Source& given, const PredictOptions& options) {
  const detail::Call call(options.progress);
  detail::CallersSource source(given);
  detail::Scorer scorer(model, options);
  source.rewind();
  while (const std::optional<Rows> chunk = source.next()) {
    if (chunk->x.rows != 0 || chunk->y.rows != 0) scorer.add(*chunk);
  }
  return scorer.result();
}

Scores score(const Model& model, const Rows& rows, const PredictOptions& options) {
  detail::WholeTable source(rows);
  return score(model, source, options);
}

}  // namespace gprelm
